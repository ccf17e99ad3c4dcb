package setup

import (
	"github.com/baton/baton/cmd/internal/setup/install"

	_ "embed"
	"path/filepath"
	"strings"

	"github.com/baton/baton/proto"
)

//go:embed SKILL.md
var skill string

// skillMark is in the skill's last line. A file without it is the user's.
const skillMark = "<!-- baton init keeps this file"

func skillStep(a install.Plan) install.Step {
	foreign := func(content []byte) bool { return len(content) > 0 && !strings.Contains(string(content), skillMark) }
	put := func(content []byte) ([]byte, error) {
		if foreign(content) {
			return nil, proto.Errorf(proto.CodeInvalid, "it is a skill of your own").WithHint("Move it away, or leave out --skill.")
		}
		return []byte(skill), nil
	}
	take := func(content []byte) ([]byte, error) {
		if foreign(content) {
			return content, nil
		}
		return nil, nil
	}
	return install.FileStep(string(a.Kind)+" skill", filepath.Join(a.Home, "skills", "baton", "SKILL.md"), 0o644, put, take).
		RemovingEmptyFolder().SharedIf(true)
}
