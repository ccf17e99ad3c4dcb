package install

import (
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/baton/baton/proto"
)

const (
	ServerName = "baton"
	// ToolTimeout lets an agent wait for mail or a claim in one call.
	ToolTimeout = time.Hour
)

// ServerEntry tells a client how to start the MCP server.
type ServerEntry struct {
	Type     string   `json:"type,omitempty" toml:"-"`
	Command  string   `json:"command" toml:"command"`
	Args     []string `json:"args" toml:"args"`
	Timeout  int64    `json:"timeout,omitempty" toml:"-"`
	Trust    bool     `json:"trust,omitempty" toml:"-"`
	Tools    []string `json:"tools,omitempty" toml:"-"`
	Exposure string   `json:"exposure,omitempty" toml:"-"`
}

// ServerEntry starts Baton's MCP server.
func (e Environment) ServerEntry() ServerEntry {
	return ServerEntry{Command: "/bin/sh", Args: []string{"-c", ShellCommand(e.ClientLink(), "mcp")}}
}

// IsOurs knows an entry that init wrote.
func (e ServerEntry) IsOurs() bool {
	return slices.ContainsFunc(e.Args, func(arg string) bool { return strings.Contains(arg, fallback+"mcp") })
}

// StartsAs ignores the other keys, which the user is free to change.
func (e ServerEntry) StartsAs(other ServerEntry) bool {
	return e.Command == other.Command && reflect.DeepEqual(e.Args, other.Args)
}

// NameTaken is the error for an entry of the user's own.
func NameTaken() error {
	return proto.Errorf(proto.CodeInvalid, "it already has an MCP server named %s, which init did not write", ServerName).
		WithHint("Remove or rename that entry, then run this again.")
}

// ServerStep keeps the entry in the mcpServers object that lies at path.
func ServerStep(kind proto.ClientKind, file string, wanted ServerEntry, path ...string) Step {
	path = append(slices.Clone(path), "mcpServers")
	present := func(root *JSONNode) (*JSONNode, ServerEntry) {
		var entry ServerEntry
		at := root.Find(path...).Find(ServerName)
		if at != nil {
			_ = decode(at.value, &entry)
		}
		return at, entry
	}
	put := func(root *JSONNode) error {
		switch at, entry := present(root); {
		case entry.StartsAs(wanted):
			return nil
		case entry.IsOurs():
			at.Remove()
		case at != nil:
			return NameTaken()
		}
		servers, err := root.Reach('{', path...)
		if err != nil {
			return err
		}
		return AddJSON(servers, ServerName, wanted)
	}
	take := func(root *JSONNode) error {
		if at, entry := present(root); entry.IsOurs() {
			at.Remove()
		}
		return nil
	}
	return JSONStep(string(kind)+" MCP server", file, 0o600, put, take)
}
