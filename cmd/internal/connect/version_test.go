package connect

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/baton/baton/proto/project"
)

func TestOnlyANewerBinarySupersedesABroker(t *testing.T) {
	earlier, later := time.Unix(1, 0), time.Unix(2, 0)
	for name, c := range map[string]struct {
		version string
		built   time.Time
		running project.Address
		want    bool
	}{
		"the same binary":               {"v1.2.0", earlier, project.Address{Version: "v1.2.0", Built: earlier}, false},
		"a later build":                 {"v1.2.0", later, project.Address{Version: "v1.2.0", Built: earlier}, true},
		"an earlier build":              {"v1.2.0", earlier, project.Address{Version: "v1.2.0", Built: later}, false},
		"a higher version, built first": {"v1.10.0", earlier, project.Address{Version: "v1.9.0", Built: later}, true},
		"a lower version, built last":   {"v1.9.0", later, project.Address{Version: "v1.10.0", Built: earlier}, false},
		"no version, built last":        {"devel", later, project.Address{Version: "v1.2.0", Built: earlier}, true},
		"a broker that a person runs":   {"v2.0.0", later, project.Address{Version: "v1.2.0"}, false},
	} {
		assert.Equal(t, c.want, supersedes(c.version, c.built, c.running), name)
	}
}
