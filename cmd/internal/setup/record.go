package setup

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/baton/baton/cmd/internal/clients"
	"github.com/baton/baton/cmd/internal/setup/install"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/project"
)

// record is the content of the file whose presence turns Baton's hooks on.
type record struct {
	Clients []proto.ClientKind `json:"clients"`
	// Shared lists the user-level files that the project relies on.
	Shared []string `json:"shared"`
}

// readRecord takes a file that it cannot decode for an empty record, since only
// the file's presence is needed for the hooks to work.
func readRecord(file string) (r record, enabled bool) {
	content, err := os.ReadFile(file)
	_ = json.Unmarshal(content, &r)
	// A later release may have set up a client that this one does not know.
	r.Clients = slices.DeleteFunc(r.Clients, func(kind proto.ClientKind) bool { return clients.Find(kind) == nil })
	return r, err == nil
}

// registration is a link from the user's folder to this project's data, by
// which other projects learn that the shared files are in use.
func (s environment) registration() string {
	return filepath.Join(s.UserFolder(), "projects", fmt.Sprintf("%.8x", sha256.Sum256([]byte(s.DataDir()))))
}

func (s environment) writeRecord(r record) error {
	slices.Sort(r.Clients)
	slices.Sort(r.Shared)
	content, err := json.Marshal(record{slices.Compact(r.Clients), slices.Compact(r.Shared)})
	if err != nil {
		return err
	}
	if err := install.WriteWhole(s.EnabledFile(), append(content, '\n'), 0o600); err != nil || len(r.Shared) == 0 {
		return err
	}
	return replaceLink(s.registration(), s.DataDir())
}

func (s environment) dropRecord() error {
	if s.RequireHome() == nil {
		_ = os.Remove(s.registration())
		_ = os.Remove(filepath.Dir(s.registration()))
		_ = os.Remove(s.UserFolder())
	}
	_ = os.Remove(filepath.Join(s.DataDir(), "setup.lock"))
	_ = os.Remove(filepath.Join(s.DataDir(), "checked"))
	_ = os.Remove(s.FaultsFile())
	return os.RemoveAll(s.EnabledFile())
}

// otherUser names another repository that relies on a shared file, if one does.
func (s environment) otherUser(file string) string {
	folder := filepath.Dir(s.registration())
	links, _ := os.ReadDir(folder)
	for _, link := range links {
		dataDir, err := os.Readlink(filepath.Join(folder, link.Name()))
		if r, _ := readRecord(project.Tree{CommonDir: filepath.Dir(dataDir)}.EnabledFile()); err == nil && dataDir != s.DataDir() && slices.Contains(r.Shared, file) {
			return filepath.Dir(dataDir)
		}
	}
	return ""
}
