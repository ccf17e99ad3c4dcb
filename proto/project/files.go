package project

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/baton/baton/proto"
)

// Address is what a running broker publishes of itself in the data folder. It
// is removed when the broker stops cleanly.
type Address struct {
	Socket string `json:"socket"`
	// Folder is the data folder that it serves, as the broker spells it.
	Folder  string        `json:"folder,omitempty"`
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

// RecordsDir holds the agents' session records.
func (t Tree) RecordsDir() string { return filepath.Join(t.DataDir(), "records") }

// UndeliveredDir holds a file of proto.Undelivered from each hook that reached no broker.
func (t Tree) UndeliveredDir() string { return filepath.Join(t.RecordsDir(), ".undelivered") }

// SharedSocket is where the socket goes if the data folder's path is too long for one.
func (t Tree) SharedSocket() string {
	sum := sha256.Sum256([]byte(t.DataDir()))
	return fmt.Sprintf("/tmp/baton-%d/%x.sock", os.Getuid(), sum[:10])
}

// ErrForeignAddress means that the address came along when the repository was
// copied or moved. It leads to another project's broker, or to none.
var ErrForeignAddress = errors.New("the address is that of a broker for another folder")

// Address reads the address of the broker that runs, or was killed.
func (t Tree) Address() (Address, error) {
	var address Address
	content, err := os.ReadFile(t.AddressFile())
	if err == nil {
		err = json.Unmarshal(content, &address)
	}
	if err != nil || address.Socket == t.SharedSocket() {
		return address, err
	}
	if address.Folder == "" && filepath.Base(address.Socket) == "broker.sock" {
		address.Folder = filepath.Dir(address.Socket)
	}
	if !SameFile(address.Folder, t.DataDir()) && (address.Folder != "" || filepath.Dir(address.Socket) == filepath.Dir(t.SharedSocket())) {
		err = ErrForeignAddress
	}
	return address, err
}

// Token reads the token of the operator or of the hooks.
func (t Tree) Token(caller proto.Caller) (proto.Token, error) {
	content, err := os.ReadFile(t.TokenFile(caller))
	return proto.Token(strings.TrimSpace(string(content))), err
}

// EnabledFile turns the hooks on by being there.
func (t Tree) EnabledFile() string { return filepath.Join(t.DataDir(), "enabled") }
