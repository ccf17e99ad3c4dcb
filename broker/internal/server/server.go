// Package server is the NATS server that clients talk to, with its socket, its
// authentication and its tokens. It does not know what a request means.
package server

import (
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	natsserver "github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/baton/baton/proto"
)

const (
	connectTimeout = 10 * time.Second
	// drainFor lets a client read the server's last words before its socket closes.
	drainFor = 200 * time.Millisecond
)

// TCP is where to listen for agents on other machines. Anything but loopback needs a certificate and its key.
type TCP struct{ Address, Cert, Key string }

// Request is a request whose caller is authenticated.
type Request struct {
	Caller proto.Caller
	Op     string
	Body   []byte
	// Waiting reports whether the client still waits for the reply.
	Waiting func() bool
}

// handler gives a request's reply, or nil for none.
type handler func(Request) []byte

// Server is the NATS server that clients talk to. The journal is on another
// server, so no client can reach it by any subject.
type Server struct {
	handle   handler
	nats     *natsserver.Server
	conn     *nats.Conn
	listener net.Listener
	bridges  sync.WaitGroup

	mu       sync.Mutex
	shut     bool
	requests sync.WaitGroup
}

// Open serves in this process, and on TCP if there is an address. Listen adds the socket.
func Open(tokens Tokens, listen TCP, handle handler) (_ *Server, err error) {
	options := &natsserver.Options{
		DontListen: true, NoLog: true, NoSigs: true, NoSystemAccount: true, MaxPayload: proto.MaxRequestBytes, MaxClosedClients: 1,
		AuthTimeout: connectTimeout.Seconds(), CustomClientAuthentication: authenticator{tokens},
	}
	if listen.Address != "" {
		if err := listenOnTCP(options, listen); err != nil {
			return nil, err
		}
	}
	s := &Server{handle: handle}
	if s.nats, err = natsserver.NewServer(options); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			s.Close()
		}
	}()
	s.nats.Start()
	if listen.Address != "" && s.nats.Addr() == nil {
		return nil, proto.Errorf(proto.CodeFailed, "cannot listen on %s", listen.Address).WithHint("Choose a free port on one of this machine's addresses.")
	}
	s.conn, err = nats.Connect("", nats.InProcessServer(s.nats), nats.Token(string(tokens.Issue(callerBroker))), nats.Timeout(connectTimeout))
	if err != nil {
		return nil, err
	}
	subscription, err := s.conn.Subscribe(proto.SubjectPrefix+">", func(message *nats.Msg) {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.shut {
			return
		}
		s.requests.Go(func() { s.serve(message) })
	})
	if err != nil {
		return nil, err
	}
	return s, errors.Join(subscription.SetPendingLimits(-1, -1), s.conn.Flush())
}

// Listen opens the socket, in place of any earlier one.
func (s *Server) Listen(socket string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.shut {
		return nil
	}
	if s.listener != nil {
		s.listener.Close()
	}
	os.Remove(socket) // What is there was left by a broker that was killed.
	listener, err := net.Listen("unix", socket)
	if err != nil {
		return fmt.Errorf("opening the broker's socket: %w", err)
	}
	s.listener = listener
	s.bridges.Go(func() { s.accept(listener) })
	return nil
}

func listenOnTCP(options *natsserver.Options, listen TCP) error {
	host, port, err := net.SplitHostPort(listen.Address)
	if err == nil {
		options.Port, err = strconv.Atoi(port)
	}
	if err != nil || options.Port < 1 || options.Port > 65535 {
		return proto.Errorf(proto.CodeInvalid, "%q is no address to listen on", listen.Address).WithHint("Give a host and a port, such as 127.0.0.1:4333.")
	}
	options.DontListen, options.Host = false, host
	if listen.Cert == "" && listen.Key == "" {
		if host == "localhost" || net.ParseIP(host).IsLoopback() {
			return nil
		}
		return proto.Errorf(proto.CodeInvalid, "%s is not on loopback, so it needs TLS", listen.Address).
			WithHint("Give a certificate and its key (listen.cert and listen.key), or listen on 127.0.0.1.")
	}
	certificate, err := tls.LoadX509KeyPair(listen.Cert, listen.Key)
	if err != nil {
		return proto.Errorf(proto.CodeInvalid, "cannot load the certificate to listen with: %v", err).WithHint("Give a PEM certificate and its key.")
	}
	options.TLSConfig = &tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS12}
	options.TLSTimeout = connectTimeout.Seconds()
	return nil
}

func (s *Server) accept(listener net.Listener) {
	for {
		socket, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil {
			time.Sleep(10 * time.Millisecond) // Out of descriptors, until a client leaves.
			continue
		}
		s.bridges.Go(func() { s.bridge(socket) })
	}
}

// bridge joins a socket to the server, which cannot listen on one itself.
func (s *Server) bridge(socket net.Conn) {
	defer socket.Close()
	pipe, err := s.nats.InProcessConn()
	if err != nil {
		return
	}
	var inbound sync.WaitGroup
	inbound.Go(func() {
		relay(pipe, socket)
		pipe.Close()
		relay(io.Discard, socket)
	})
	relay(socket, pipe)
	pipe.Close()
	// Closing outright would show a refused client a broken pipe in place of the reason.
	if half, ok := socket.(*net.UnixConn); ok {
		_ = half.CloseWrite()
	}
	_ = socket.SetReadDeadline(time.Now().Add(drainFor))
	inbound.Wait()
}

// relay copies until either side ends. Its buffer is small, as each client has two.
func relay(to io.Writer, from io.Reader) {
	_, _ = io.CopyBuffer(struct{ io.Writer }{to}, struct{ io.Reader }{from}, make([]byte, 4<<10))
}

// HasClients leaves out the broker's own connection.
func (s *Server) HasClients() bool { return s.nats.NumClients() > 1 }

func (s *Server) serve(message *nats.Msg) {
	name, op, _ := strings.Cut(strings.TrimPrefix(message.Subject, proto.SubjectPrefix), ".")
	caller := proto.Caller(name)
	// NATS does not check reply subjects, so a caller could name another's.
	if !strings.HasPrefix(message.Reply, caller.ReplyPrefix()+".") {
		return
	}
	waiting := func() bool { return s.nats.GlobalAccount().SubscriptionInterest(message.Reply) }
	if reply := s.handle(Request{Caller: caller, Op: op, Body: message.Data, Waiting: waiting}); reply != nil {
		_ = message.Respond(reply) // A client that gets no reply asks again.
	}
}

// StopAdmitting takes no more connections or requests.
func (s *Server) StopAdmitting() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.listener != nil {
		s.listener.Close()
	}
	s.shut = true
}

// Close waits for the requests in progress.
func (s *Server) Close() {
	s.StopAdmitting()
	s.requests.Wait()
	if s.conn != nil {
		_ = s.conn.FlushTimeout(time.Second) // A reply that is lost is asked for again.
		s.conn.Close()
	}
	s.nats.Shutdown()
	s.nats.WaitForShutdown()
	s.bridges.Wait()
}

// authenticator lets a connection send only as its token's caller, and read only
// that caller's replies.
type authenticator struct{ tokens Tokens }

func (a authenticator) Check(client natsserver.ClientAuthentication) bool {
	token := proto.Token(client.GetOpts().Token)
	caller := token.Caller()
	if _, overTCP := client.RemoteAddress().(*net.TCPAddr); !a.tokens.Issued(token) || overTCP && !IsRemote(caller) {
		return false
	}
	user := &natsserver.User{Username: string(caller)}
	if caller != callerBroker {
		user.Permissions = &natsserver.Permissions{
			Publish:   &natsserver.SubjectPermission{Allow: []string{caller.Subject(">")}},
			Subscribe: &natsserver.SubjectPermission{Allow: []string{caller.ReplyPrefix() + ".>"}},
		}
	}
	client.RegisterUser(user)
	return true
}
