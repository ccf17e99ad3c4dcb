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
	"sync"
	"syscall"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"
	"golang.org/x/sys/unix"

	"github.com/baton/baton/broker/config"
	"github.com/baton/baton/broker/internal/commit"
	"github.com/baton/baton/broker/internal/server"
	"github.com/baton/baton/broker/launch"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/project"
	"github.com/baton/baton/worktree/git"
)

// maxSocketPath is the shorter of the limits of Linux and macOS, less a margin.
const maxSocketPath = 100

// folder is the project's data folder, locked for one broker.
type folder struct {
	project.Tree
	lock   *flock.Flock
	locked fs.FileInfo
	host   proto.Host
	tokens server.Tokens
	socket string

	publishing sync.Mutex
	withdrawn  bool
	// formerly is git's common directory before a move or a copy that the journal has yet to record.
	formerly string
	trees    treeRecords
}

func openFolder(dir string) (*folder, error) {
	tree, err := project.Locate(dir)
	if err != nil {
		return nil, err
	}
	f := &folder{Tree: tree}
	if err := errors.Join(os.MkdirAll(f.DataDir(), 0o700), os.Chmod(f.DataDir(), 0o700)); err != nil {
		return nil, proto.Errorf(proto.CodeFailed, "cannot make Baton's data folder: %v", err).WithHint("Check that you can write to %s.", f.CommonDir)
	}
	if err := f.takeLock(); err != nil {
		return nil, err
	}
	if f.locked, err = os.Stat(f.path("lock")); err == nil {
		err = f.identify()
	}
	if err != nil {
		return nil, errors.Join(err, f.close())
	}
	return f, nil
}

// takeLock waits a little for a lock that no running broker accounts for: a killed
// broker's lock lives on in a child that it had forked, until that child runs its program.
func (f *folder) takeLock() error {
	const timeout, pause = 5 * time.Second, 5 * time.Millisecond
	f.lock = flock.New(f.path("lock"))
	for deadline := time.Now().Add(timeout); ; time.Sleep(pause) {
		if locked, err := f.lock.TryLock(); err != nil || locked {
			return err
		}
		if address, err := f.Address(); err == nil && launch.Alive(address.Process) || time.Now().After(deadline) {
			return proto.Errorf(proto.CodeRefused, "a broker is running for this repository already").WithHint("Stop it first:  baton shutdown")
		}
	}
}

func (f *folder) path(name ...string) string {
	return filepath.Join(append([]string{f.DataDir()}, name...)...)
}

func (f *folder) close() error { return f.lock.Close() }

// exists is false once the repository has been deleted or moved.
func (f *folder) exists() bool {
	now, err := os.Stat(f.path("lock"))
	return err == nil && os.SameFile(now, f.locked)
}

// socketPath lies in the data folder if that is short enough, else in a private one.
func (f *folder) socketPath() (string, error) {
	if f.socket = f.path("broker.sock"); len(f.socket) <= maxSocketPath {
		return f.socket, nil
	}
	f.socket = f.SharedSocket()
	private := filepath.Dir(f.socket)
	if err := os.MkdirAll(private, 0o700); err != nil {
		return "", err
	}
	info, err := os.Lstat(private)
	if err != nil {
		return "", err
	}
	if stat, ok := info.Sys().(*syscall.Stat_t); !ok || int(stat.Uid) != os.Getuid() || !info.IsDir() || info.Mode().Perm() != 0o700 {
		return "", proto.Errorf(proto.CodeFailed, "%s is not a private folder of yours, so the socket cannot go there", private).
			WithHint("Remove it, or move the repository to a shorter path.")
	}
	return f.socket, nil
}

// publish lets clients find the broker. The address comes last.
func (f *folder) publish(options Options) error {
	f.publishing.Lock()
	defer f.publishing.Unlock()
	if f.withdrawn {
		return nil
	}
	for _, caller := range []proto.Caller{proto.CallerOperator, proto.CallerHook} {
		if stored, _ := f.Token(caller); stored != f.tokens.Issue(caller) {
			if err := writeFile(f.TokenFile(caller), []byte(f.tokens.Issue(caller)+"\n")); err != nil {
				return err
			}
		}
	}
	process, err := launch.Identify(os.Getpid())
	if err != nil {
		return err
	}
	address, err := json.Marshal(project.Address{Socket: f.socket, Folder: f.DataDir(), Process: process, Version: options.Version, Built: options.Built})
	if err != nil {
		return err
	}
	return writeFile(f.AddressFile(), address)
}

func (f *folder) unpublish() {
	f.publishing.Lock()
	defer f.publishing.Unlock()
	if f.withdrawn = true; f.exists() {
		os.Remove(f.AddressFile())
	}
}

// eraseFilesOf deletes a forgotten agent's output.
func (f *folder) eraseFilesOf(agent proto.Name) {
	for _, file := range []string{f.OutputFile(agent), launch.OlderLog(f.OutputFile(agent))} {
		os.Remove(file)
	}
}

func (f *folder) briefFile(agent proto.Name) string { return f.path("briefs", string(agent)+".md") }

// journalReplaced reports that a repair or restore has left sessions to be retired.
func (f *folder) journalReplaced() bool {
	_, err := os.Stat(f.path("mended"))
	return err == nil
}

func (f *folder) markJournalReplaced(repaired bool) error {
	if repaired {
		return writeFile(f.path("mended"), nil)
	}
	return os.Remove(f.path("mended"))
}

// writeFile replaces a private file in one step.
func writeFile(path string, content []byte) error {
	return renameio.WriteFile(path, content, 0o600, renameio.WithTempDir(filepath.Dir(path)))
}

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
