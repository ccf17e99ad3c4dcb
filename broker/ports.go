package broker

import (
	"errors"
	"hash/crc32"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"syscall"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/worktree/git"
)

// The ports for worktrees lie below those that systems hand out by themselves.
const (
	firstPort  = 20_000
	portBlocks = 1_200
	// portFile lies in a worktree's git directory, and so goes with it.
	portFile = "baton-port"
)

func portIn(gitDir string) int {
	content, _ := os.ReadFile(filepath.Join(gitDir, portFile))
	port, _ := strconv.Atoi(string(content))
	return port
}

// portOf is the first of a worktree's ports, or 0 if Baton did not make it or none are free.
func (s *services) portOf(root string) int {
	tree, err := git.WorktreeAt(root)
	if err != nil || s.madeAs(root) == "" {
		return 0
	}
	defer s.effects.trees.lock("ports")()
	if port := portIn(tree.GitDir); port != 0 {
		return port
	}
	taken := map[int]bool{}
	for _, other := range git.Linked(s.folder.CommonDir) {
		taken[portIn(other.GitDir)] = true
	}
	// Starting from the path keeps the worktrees of two repositories apart, most of the time.
	start := int(crc32.ChecksumIEEE([]byte(root)) % portBlocks)
	for i := range portBlocks {
		if port := firstPort + (start+i)%portBlocks*proto.PortsEach; !taken[port] && s.portsAreFree(port) {
			if err := writeFile(filepath.Join(tree.GitDir, portFile), []byte(strconv.Itoa(port))); err != nil {
				return 0
			}
			return port
		}
	}
	return 0
}

func (s *services) portsAreFree(first int) bool {
	// A child that was forked meanwhile would hold the port until it runs its program.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	for port := first; port < first+proto.PortsEach; port++ {
		for _, host := range []string{"127.0.0.1", "::1"} {
			listener, err := new(net.ListenConfig).Listen(s.ctx, "tcp", net.JoinHostPort(host, strconv.Itoa(port)))
			if errors.Is(err, syscall.EADDRINUSE) {
				return false
			} else if err == nil {
				listener.Close()
			}
		}
	}
	return true
}

// treeEnv is what everything that runs in a worktree is told of it.
func (s *services) treeEnv(root string, agent proto.Name) []string {
	env := []string{proto.EnvAgent + "=" + string(agent), proto.EnvWorktree + "=" + root, proto.EnvMain + "=" + s.home()}
	if port := s.portOf(root); port != 0 {
		env = append(env, proto.EnvPort+"="+strconv.Itoa(port))
	}
	return env
}
