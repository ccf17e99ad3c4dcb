package broker

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"

	"github.com/baton/baton/broker/internal/server"
	"github.com/baton/baton/broker/launch"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/project"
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
