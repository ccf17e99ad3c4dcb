package faults_test

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/baton/baton/broker/launch"
	"github.com/baton/baton/cmd/internal/batontest"
	"github.com/baton/baton/proto"
)

func TestTokensAreKeptNowhere(t *testing.T) {
	r := newRepo(t)
	home := r.In(r.Home)
	agent := home.Write("agent", `#!/bin/sh
echo "$BATON_SESSION" > "$HOME/token.new" && mv "$HOME/token.new" "$HOME/token"
until [ -e "$HOME/finish" ]; do sleep 0.02; done
echo "last words: $BATON_SESSION"
`)
	r.Configure(fmt.Sprintf("[launcher.careless]\ncommand = [%q, \"{brief}\", \"{prompt}\"]\n", agent))
	const secret = "made-up-key-of-the-environment"
	r.With("API_KEY="+secret).Baton("spawn", "spawned")
	r.Await("the agent to start", func() bool { return home.Read("token") != "" })

	joined := r.Join("joined", "--read-only")
	secrets := []string{secret}
	for _, token := range []string{home.Read("token"), string(joined), r.Baton("token", "ci"), r.Read(".git/baton/operator.token"), r.Read(".git/baton/hook.token")} {
		_, proof, _ := strings.Cut(strings.TrimSpace(token), ".")
		require.NotEmpty(t, proof)
		secrets = append(secrets, proof)
	}
	// A careless agent pastes its token where it would be stored.
	careless := r.As(joined)
	careless.Baton("send", "operator", "I am\n"+string(joined))
	careless.Baton("claim", "lib/", "--why", string(joined))
	careless.Baton("checkpoint", "--trap", "Use "+string(joined))
	refusal := careless.Input(handoverNote+"\nUse "+string(joined)+"\n").Run("handover", "-")
	assert.Equal(t, 2, refusal.Code)

	places := map[string]string{"the refusal": refusal.Stdout + refusal.Stderr}
	processes := []int{brokerOf(t, r).PID, r.Agent("spawned").PID}
	for _, event := range must(t, r.Dial(""), proto.OpLog, proto.LogRequest{Kinds: []proto.EventKind{proto.RunnerChanged}}).Events {
		if pid := event.Runner.Process.PID; pid != 0 {
			processes = append(processes, pid)
		}
	}
	require.Greater(t, len(processes), 2)
	for _, pid := range processes {
		arguments, err := launch.Arguments(pid)
		require.NoError(t, err)
		places[fmt.Sprint("the arguments of ", arguments[0], pid)] = strings.Join(arguments, " ")
	}
	home.Write("finish", "")
	r.Await("its last words to reach the operator", func() bool { return strings.Contains(r.Baton("inbox"), "last words") })
	for _, command := range []string{"status", "log", "report", "inbox"} {
		places[command] = r.Baton(command, "--json")
	}
	r.Baton("backup", ".git/baton/backup")
	r.Baton("shutdown")
	for file, content := range filesUnder(t, r.Root) {
		// The output file is what the agent itself printed.
		if !strings.HasSuffix(file, ".token") && !strings.HasSuffix(file, "output/spawned.log") {
			places[file] = content
		}
	}
	require.Contains(t, places[r.Path(block)], "last words", "the journal is not compressed past searching")
	for place, content := range places {
		for _, secret := range secrets {
			assert.False(t, strings.Contains(content, secret), "%s holds %s", place, secret)
		}
	}
}

type unixDialer string

func (socket unixDialer) Dial(string, string) (net.Conn, error) {
	return net.Dial("unix", string(socket))
}

// plainClient is a NATS client as one in another language would be.
type plainClient struct {
	*nats.Conn
	t      *testing.T
	caller proto.Caller
}

func dialPlain(t *testing.T, url string, token proto.Token, options ...nats.Option) plainClient {
	conn, err := nats.Connect(url, append(options, nats.Token(string(token)), nats.CustomInboxPrefix(token.Caller().ReplyPrefix()),
		nats.NoReconnect(), nats.Timeout(batontest.Timeout), nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {}))...)
	require.NoError(t, err)
	t.Cleanup(conn.Close)
	return plainClient{conn, t, token.Caller()}
}

func (c plainClient) ask(op, body string) (response proto.Response) {
	reply, err := c.Request(c.caller.Subject(op), []byte(body), batontest.Timeout)
	require.NoError(c.t, err)
	require.NoError(c.t, json.Unmarshal(reply.Data, &response))
	return response
}

// requireDenied checks that the server refused the last use of a subject.
func (c plainClient) requireDenied(subject string) {
	c.t.Helper()
	require.NoError(c.t, c.Flush())
	require.ErrorIs(c.t, c.LastError(), nats.ErrPermissionViolation)
	require.ErrorContains(c.t, c.LastError(), `"`+subject+`"`)
}

func TestASessionKeepsToItself(t *testing.T) {
	r := newRepo(t)
	own, other := r.Join("own", "--read-only"), r.Join("other", "--read-only")
	r.Baton("send", "other", "private to other")
	r.As(other).Baton("send", "operator", "private to the operator", "--request")
	address, err := treeOf(t, r).Address()
	require.NoError(t, err)
	overSocket := []nats.Option{nats.SetCustomDialer(unixDialer(address.Socket)), nats.SkipHostLookup()}
	c := dialPlain(t, "nats://baton", own, overSocket...)
	const send = `{"args":{"to":"operator","body":"forged"}}`

	t.Log("It cannot send as another, or to the journal.")
	for _, subject := range []string{other.Caller().Subject("send"), proto.CallerOperator.Subject("send"), other.Caller().ReplyPrefix() + ".x", "journal", "$JS.API.STREAM.PURGE.JOURNAL"} {
		require.NoError(t, c.PublishRequest(subject, c.NewRespInbox(), []byte(send)))
		c.requireDenied(subject)
	}
	assert.Equal(t, proto.CodeForbidden, c.ask("send", `{"origin":{"token":"`+string(other)+`"}}`).Error.Code)
	_, proof, _ := strings.Cut(string(own), ".")
	_, err = nats.Connect("nats://baton", append(overSocket, nats.Token(string(other.Caller())+"."+proof))...)
	assert.ErrorIs(t, err, nats.ErrAuthorization)

	t.Log("It cannot listen to others, or have a reply sent to them or to the journal.")
	for _, subject := range []string{">", "reply.>", other.Caller().ReplyPrefix() + ".>", proto.SubjectPrefix + ">", "journal"} {
		_, err := c.SubscribeSync(subject)
		require.NoError(t, err)
		c.requireDenied(subject)
	}
	for _, reply := range []string{"journal", other.Caller().ReplyPrefix() + ".x", proto.CallerOperator.Subject("shutdown")} {
		require.NoError(t, c.PublishRequest(own.Caller().Subject("send"), reply, []byte(send)))
	}

	t.Log("It is shown no mail but its own.")
	for _, op := range []string{"inbox", "letters", "log", "status", "report", "self"} {
		response := c.ask(op, "")
		require.Nil(t, response.Error)
		assert.NotContains(t, string(response.Result), "private to", op)
	}
	assert.Equal(t, proto.CodeNotFound, c.ask("ack", `{"args":{"ids":["m1"]}}`).Error.Code)
	for _, op := range []string{"token", "backup", "verify", "shutdown", "runner.next", "runner.attach"} {
		assert.Equal(t, proto.CodeForbidden, c.ask(op, "").Error.Code, op)
	}
	assert.Equal(t, []string{"private to the operator"}, bodies(r))
	assert.NotContains(t, r.Baton("log", "--json"), "forged")
	must(t, r.Dial(""), proto.OpVerify, proto.None{})

	t.Log("Once retired, it is not shown its successor's mail.")
	r.As(own).Input(handoverNote).Baton("handover", "-", "--later")
	r.Baton("send", "own", "private to the successor")
	assert.NotContains(t, string(c.ask("log", "").Result), "private to")
}

// certificate writes one for 127.0.0.1 that is its own authority.
func certificate(t *testing.T, r *batontest.Repo) (cert, key string) {
	public, private, err := ed25519.GenerateKey(nil)
	require.NoError(t, err)
	template := &x509.Certificate{
		NotAfter: time.Now().Add(24 * time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, IsCA: true, BasicConstraintsValid: true,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
	}
	signed, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	require.NoError(t, err)
	encoded, err := x509.MarshalPKCS8PrivateKey(private)
	require.NoError(t, err)
	return r.Write("../cert.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed}))),
		r.Write("../key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: encoded})))
}

func TestAgentsOverTCP(t *testing.T) {
	t.Parallel()
	for _, scheme := range []string{"nats", "tls"} {
		t.Run(scheme, func(t *testing.T) {
			r := newRepo(t)
			r.Configure(sleeperSettings)
			address := freeAddress(t)
			flags := []string{"--listen", address}
			// The container has no repository.
			container := r.In(r.Home).With("BATON_URL=" + scheme + "://" + address)
			untrusting := container
			if scheme == "tls" {
				cert, key := certificate(t, r)
				flags, container = append(flags, "--tls-cert", cert, "--tls-key", key), container.With("BATON_CA="+cert)
			}
			broker := serve(t, r, "baton", flags...)
			token := proto.Token(strings.TrimSpace(r.Baton("token", "ci")))
			if scheme == "tls" {
				refused(t, untrusting.As(token), proto.CodeUnavailable, "join", "ci")
			}
			local := r.Join("auth")
			r.As(local).Baton("claim", "lib/", "--hard")
			for _, file := range []string{"operator", "hook"} {
				refused(t, container.As(proto.Token(r.Read(".git/baton/"+file+".token"))), proto.CodeUnauthorized, "status")
			}
			refused(t, container.As(local), proto.CodeUnauthorized, "status")
			refused(t, container.As(token), proto.CodeUnauthorized, "status")
			refused(t, container.As(token), proto.CodeForbidden, "join", "other")

			ci := container.As(container.As(token).Join("ci"))
			refused(t, ci, proto.CodeForbidden, "join", "other")
			refused(t, ci, proto.CodeForbidden, "spawn", "other", "--launcher", "sleeper")
			refused(t, ci, proto.CodeForbidden, "worktree", "new")
			refused(t, ci.Input(handoverNote), proto.CodeForbidden, "handover", "-", "--spawn", "sleeper")
			refused(t, ci, proto.CodeClaimed, "claim", "lib/a.go")
			ci.Baton("claim", "doc/", "--hard")
			refused(t, r.As(local), proto.CodeClaimed, "check", "doc/a.md")

			broker.kill()
			serve(t, r, "baton", flags...)
			ci.Input(handoverNote).Baton("handover", "-")
			successor := container.As(container.As(token).Join("ci"))
			assert.Equal(t, handoverNote, briefOf(successor, "ci").Note.Text)
		})
	}
}

func TestListeningBeyondLoopbackNeedsTLS(t *testing.T) {
	r := newRepo(t)
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer taken.Close()
	// With no host it means every address. The port is ours, so a failure of the rule opens nothing.
	everywhere := fmt.Sprint(":", taken.Addr().(*net.TCPAddr).Port)
	assert.Contains(t, refused(t, r, proto.CodeInvalid, "serve", "--listen", everywhere).Message, "needs TLS")
	assert.Contains(t, refused(t, r, proto.CodeFailed, "serve", "--listen", taken.Addr().String()).Message, "cannot listen")
}
