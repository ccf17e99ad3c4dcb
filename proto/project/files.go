package project

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/baton/baton/proto"
)

// Address is what a running broker publishes of itself in the data folder. It
// is removed when the broker stops cleanly.
type Address struct {
	Socket  string        `json:"socket"`
	Process proto.Process `json:"process"`
	Version string        `json:"version"`
	// Built tells builds of one version apart. It is zero for a broker that a
	// newer binary must not replace, because a person or a program runs it.
	Built time.Time `json:"built,omitzero"`
}

// AddressFile holds the Address of the running broker.
func (t Tree) AddressFile() string { return filepath.Join(t.DataDir(), "address.json") }

// TokenFile holds the token of the operator or of the hooks.
func (t Tree) TokenFile(caller proto.Caller) string {
	return filepath.Join(t.DataDir(), string(caller)+".token")
}

// OutputFile holds what an agent's spawned sessions printed.
func (t Tree) OutputFile(agent proto.Name) string {
	return filepath.Join(t.DataDir(), "output", string(agent)+".log")
}

// Address reads the address of the broker that runs, or was killed.
func (t Tree) Address() (Address, error) {
	var address Address
	content, err := os.ReadFile(t.AddressFile())
	if err != nil {
		return address, err
	}
	return address, json.Unmarshal(content, &address)
}

// Token reads the token of the operator or of the hooks.
func (t Tree) Token(caller proto.Caller) (proto.Token, error) {
	content, err := os.ReadFile(t.TokenFile(caller))
	return proto.Token(strings.TrimSpace(string(content))), err
}
