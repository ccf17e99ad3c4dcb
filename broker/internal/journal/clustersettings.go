package journal

import (
	"cmp"
	"strings"

	"github.com/nats-io/nats.go"

	"github.com/baton/baton/proto"
)

// Cluster says how to keep the journal on a NATS cluster.
type Cluster struct {
	// URL is one server or several, separated by commas.
	URL string
	// Project names the journal on the cluster. Letter case is ignored.
	Project string
	// Credentials and NKey are the paths of a credentials file and a seed file.
	Credentials, NKey     string
	Token, User, Password string
	// CA, Cert and Key are the paths of PEM files.
	CA, Cert, Key string
	// Replicas is 3 by default. It applies when the stream is created.
	Replicas int
}

// checked returns the settings with their defaults.
func (c Cluster) checked() (Cluster, error) {
	c.Project, c.Replicas = strings.ToLower(c.Project), cmp.Or(c.Replicas, 3)
	switch {
	case strings.TrimSpace(c.URL) == "":
		return c, proto.Errorf(proto.CodeInvalid, "the cluster has no URL").WithHint("Give one, such as nats://host:4222.")
	case c.Project == "" || len(c.Project) > 64 || strings.Trim(c.Project, "abcdefghijklmnopqrstuvwxyz0123456789-_") != "":
		return c, proto.Errorf(proto.CodeInvalid, "%q cannot name a project on a cluster", c.Project).
			WithHint("Use 1 to 64 letters, digits, hyphens and underscores.")
	case c.Replicas < 1 || c.Replicas > 5:
		return c, proto.Errorf(proto.CodeInvalid, "a journal cannot have %d replicas", c.Replicas).WithHint("Use 1 to 5.")
	case (c.Cert == "") != (c.Key == ""):
		return c, proto.Errorf(proto.CodeInvalid, "a client certificate and its key go together").WithHint("Give both or neither.")
	}
	return c, nil
}

func (c Cluster) credentials() ([]nats.Option, error) {
	var options []nats.Option
	add := func(setting string, option nats.Option) {
		if setting != "" {
			options = append(options, option)
		}
	}
	add(c.Credentials, nats.UserCredentials(c.Credentials))
	add(c.Token, nats.Token(c.Token))
	add(c.User, nats.UserInfo(c.User, c.Password))
	add(c.CA, nats.RootCAs(c.CA))
	add(c.Cert, nats.ClientCert(c.Cert, c.Key))
	if c.NKey == "" {
		return options, nil
	}
	option, err := nats.NkeyOptionFromSeed(c.NKey)
	return append(options, option), err
}
