package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/client"
	"github.com/baton/baton/proto/project"
)

// lab holds the programs under test, and what a measure must clear away.
type lab struct {
	scratch, baton, empty string
	messages              int
	cleanups              []func()
}

func newLab(scratch, program string, messages int) *lab {
	l := &lab{scratch: must(filepath.EvalSymlinks(scratch)), messages: messages}
	l.baton, l.empty = filepath.Join(l.scratch, "baton"), filepath.Join(l.scratch, "empty")
	write(l.empty+".go", "package main\n\nfunc main() {}\n")
	output(exec.Command("go", "build", "-o", l.empty, l.empty+".go"))
	if program != "" {
		l.baton = must(filepath.Abs(program))
	} else {
		output(exec.Command("go", "build", "-o", l.baton, "github.com/baton/baton/cmd/baton"))
	}
	return l
}

func (l *lab) conduct(m measure) {
	defer func() {
		for _, cleanup := range slices.Backward(l.cleanups) {
			cleanup()
		}
		l.cleanups = nil
	}()
	m.run(l)
}

func (l *lab) afterwards(cleanup func()) { l.cleanups = append(l.cleanups, cleanup) }

func write(path, content string) {
	check(os.MkdirAll(filepath.Dir(path), 0o700))
	check(os.WriteFile(path, []byte(content), 0o600))
}

func output(command *exec.Cmd) string {
	printed, err := command.CombinedOutput()
	if err != nil {
		check(fmt.Errorf("%s: %w\n%s", command, err, printed))
	}
	return string(printed)
}

// repo is a scratch repository, with a broker once a command has started one.
type repo struct {
	*lab
	root string
}

func (l *lab) newRepo(files int) repo {
	r := repo{l, must(os.MkdirTemp(l.scratch, "repo"))}
	for i := range files {
		write(r.path(fmt.Sprintf("pkg%d/file%d.go", i%100, i)), fmt.Sprintf("package pkg\n\nfunc F%d() {}\n", i))
	}
	r.run("git", "init", "-q")
	r.run("git", "add", "-A")
	r.run("git", "-c", "user.name=bench", "-c", "user.email=bench@example.com", "-c", "gc.auto=0", "commit", "-q", "--allow-empty", "-m", "First")
	l.afterwards(func() { _ = r.command(l.baton, "shutdown", "--stop-agents").Run() })
	return r
}

func (r repo) path(name string) string { return filepath.Join(r.root, name) }

func (r repo) enableHooks() { write(must(project.Locate(r.root)).EnabledFile(), "") }

func (r repo) command(program string, args ...string) *exec.Cmd {
	command := exec.Command(program, args...)
	command.Dir, command.Env = r.root, []string{"HOME=" + r.scratch, "PATH=" + os.Getenv("PATH")}
	return command
}

func (r repo) run(program string, args ...string) string { return output(r.command(program, args...)) }

func (r repo) dial(token proto.Token) *client.Client {
	start := func(context.Context) error { return r.command(r.baton, "status").Run() }
	c := must(client.Dial(context.Background(), client.Options{Dir: r.root, Token: token, Start: start}))
	r.afterwards(c.Close)
	return c
}

// agents joins so many read-only agents, named a0, a1 and so on, and connects each.
func (r repo) agents(count int) []*client.Client { return r.agentsOf(count, os.Getpid) }

// agentsOf is agents, with each one living as long as the process that pid gives it.
func (r repo) agentsOf(count int, pid func() int) []*client.Client {
	operator := r.dial("")
	defer operator.Close()
	var agents []*client.Client
	for i := range count {
		request := proto.JoinRequest{Agent: proto.Name(nameOf(i)), ReadOnly: true, PID: pid()}
		agents = append(agents, r.dial(call(operator, proto.OpJoin, request).Session))
	}
	return agents
}

func nameOf(agent int) proto.Address { return proto.Address(fmt.Sprintf("a%d", agent)) }

func call[Request, Reply any](c *client.Client, op proto.Op[Request, Reply], request Request) Reply {
	return must(client.Call(context.Background(), c, op, request))
}

// holdClaims gives an agent so many hard claims, a tenth of them globs.
func holdClaims(holder *client.Client, count int) {
	var zones []proto.Zone
	for i := range count {
		zone := fmt.Sprintf("held/pkg%d/file%d.go", i%100, i)
		if i%10 == 0 {
			zone = fmt.Sprintf([]string{"held/mod%d/**/*.go", "**/*.ext%d"}[i/10%2], i)
		}
		zones = append(zones, proto.Zone(zone))
	}
	for chunk := range slices.Chunk(zones, proto.MaxZonesPerAsk) {
		call(holder, proto.OpClaim, proto.ClaimRequest{Zones: chunk, Hard: true})
	}
}

var body = strings.Repeat("The schema is merged. ", 5)
