package adapter

import (
	_ "embed"
	"encoding/json"
	"strings"
)

//go:embed forward.js
var forward string

// Plugin is the text of a client's plugin: the part that runs a hook command, then the client's own.
func Plugin(command, own string) string {
	quoted, _ := json.Marshal(command) // A string always encodes.
	return strings.Replace(forward, `"COMMAND"`, string(quoted), 1) + "\n" + own
}

// PluginWaking is that of a plugin, which always runs the wake hook in the background.
func PluginWaking() Waking { return Waking{ByHook: func(int) bool { return true }} }
