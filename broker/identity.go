package broker

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/baton/baton/broker/config"
	"github.com/baton/baton/broker/internal/commit"
	"github.com/baton/baton/broker/internal/server"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/project"
	"github.com/baton/baton/worktree/git"
)

// identity is made once for each data folder.
type identity struct {
	Host proto.Host `json:"host"`
	Key  []byte     `json:"key"`
	// Place is git's common directory as the journal knows it. Inode is the data
	// folder's, which a move keeps and a copy does not.
	Place string `json:"place,omitempty"`
	Inode uint64 `json:"inode,omitempty"`
}

func newIdentity() identity {
	machine, _ := os.Hostname() // The random part is enough to tell hosts apart.
	machine, _, _ = strings.Cut(machine, ".")
	return identity{Host: proto.Host(machine + "-" + commit.NewID()[:6]), Key: []byte(rand.Text() + rand.Text())}
}

func readIdentity(dataDir string) (id identity, err error) {
	file := filepath.Join(dataDir, "identity.json")
	content, err := os.ReadFile(file)
	if err == nil && (json.Unmarshal(content, &id) != nil || len(id.Key) == 0) {
		err = proto.Errorf(proto.CodeDamaged, "%s is damaged", file).WithHint("Delete it. Sessions that are running must then join again.")
	}
	return id, err
}

// identify reads the folder's identity, and finds out whether the repository was moved or copied.
func (f *folder) identify() error {
	stored, err := readIdentity(f.DataDir())
	id := stored
	if errors.Is(err, fs.ErrNotExist) {
		id = newIdentity()
	} else if err != nil {
		return err
	}
	var stat unix.Stat_t
	if err := unix.Stat(f.DataDir(), &stat); err != nil {
		return err
	}
	address, err := f.Address()
	foreign := errors.Is(err, project.ErrForeignAddress)
	switch {
	case id.Place != "" || !foreign:
	case address.Folder != "":
		// In format 1 as first released, only the address tells the place.
		id.Place = filepath.Dir(address.Folder)
	default:
		id.Key = newIdentity().Key
		if err := f.markJournalReplaced(true); err != nil {
			return err
		}
	}
	if id.Place = cmp.Or(id.Place, f.CommonDir); !project.SameFile(id.Place, f.CommonDir) {
		f.formerly = id.Place
		original, _ := readIdentity(project.Tree{CommonDir: id.Place}.DataDir())
		if bytes.Equal(original.Key, id.Key) || id.Inode != 0 && id.Inode != stat.Ino {
			if id, err = f.becomeCopy(id); err != nil {
				return err
			}
		}
	}
	id.Inode, f.Tree = stat.Ino, canonicalTree(f.Tree, id.Place)
	f.host, f.tokens = id.Host, server.Tokens{Key: id.Key}
	if id.Place == stored.Place && id.Inode == stored.Inode && bytes.Equal(id.Key, stored.Key) {
		return nil
	}
	// What only notes the place can wait for a disk that has room.
	if err := f.storeIdentity(id); err != nil && !bytes.Equal(id.Key, stored.Key) {
		return err
	}
	return nil
}

// becomeCopy makes a copy a project of its own: the original's tokens mean nothing
// to it, and the sessions in its journal are the original's to watch and stop.
func (f *folder) becomeCopy(id identity) (identity, error) {
	fresh := newIdentity()
	if settings, _ := config.LastGood(f.DataDir()); settings.Cluster.URL != "" {
		// The journal is shared on purpose, so the copy is one more machine.
		fresh.Place, f.formerly = f.CommonDir, ""
		return fresh, git.Relink(f.CommonDir, checkoutOf(id.Place), checkoutOf(f.CommonDir))
	}
	id.Key = fresh.Key
	return id, f.markJournalReplaced(true)
}

// recordPlace follows the journal's record of a move.
func (f *folder) recordPlace() error {
	id, err := readIdentity(f.DataDir())
	if err != nil {
		return err
	}
	id.Place = f.CommonDir
	return f.storeIdentity(id)
}

func (f *folder) storeIdentity(id identity) error {
	content, err := json.Marshal(id)
	if err != nil {
		return err
	}
	return writeFile(f.path("identity.json"), content)
}

// checkoutOf is the folder that holds a .git, or else the repository itself.
func checkoutOf(commonDir string) string { return strings.TrimSuffix(commonDir, "/.git") }
