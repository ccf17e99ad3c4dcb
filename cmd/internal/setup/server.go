package setup

import (
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/baton/baton/proto"
)

const (
	serverName = "baton"
	// toolTimeout lets an agent wait for mail or a claim in one call.
	toolTimeout = time.Hour
)

// serverEntry tells a client how to start the MCP server.
type serverEntry struct {
	Type    string   `json:"type,omitempty" toml:"-"`
	Command string   `json:"command" toml:"command"`
	Args    []string `json:"args" toml:"args"`
	Timeout int64    `json:"timeout,omitempty" toml:"-"`
	Trust   bool     `json:"trust,omitempty" toml:"-"`
}

func (s site) serverEntry() serverEntry {
	return serverEntry{Command: "/bin/sh", Args: []string{"-c", invocation(s.clientLink(), "mcp")}}
}

func (e serverEntry) isOurs() bool {
	return slices.ContainsFunc(e.Args, func(arg string) bool { return strings.Contains(arg, fallback+"mcp") })
}

// startsAs ignores the other keys, which the user is free to change.
func (e serverEntry) startsAs(other serverEntry) bool {
	return e.Command == other.Command && reflect.DeepEqual(e.Args, other.Args)
}

func nameTaken() error {
	return proto.Errorf(proto.CodeInvalid, "it already has an MCP server named %s, which init did not write", serverName).
		WithHint("Remove or rename that entry, then run this again.")
}

// serverStep keeps the entry in the mcpServers object that lies at path.
func serverStep(kind proto.ClientKind, file string, wanted serverEntry, path ...string) step {
	path = append(slices.Clone(path), "mcpServers")
	present := func(root *node) (*node, serverEntry) {
		var entry serverEntry
		at := root.find(path...).find(serverName)
		if at != nil {
			_ = decode(at.value, &entry)
		}
		return at, entry
	}
	put := func(root *node) error {
		switch at, entry := present(root); {
		case entry.startsAs(wanted):
			return nil
		case entry.isOurs():
			at.remove()
		case at != nil:
			return nameTaken()
		}
		servers, err := root.reach('{', path...)
		if err != nil {
			return err
		}
		return add(servers, serverName, wanted)
	}
	take := func(root *node) error {
		if at, entry := present(root); entry.isOurs() {
			at.remove()
		}
		return nil
	}
	return jsonStep(string(kind)+" MCP server", file, 0o600, put, take)
}
