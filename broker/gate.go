package broker

import (
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strconv"
	"sync"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/baton/baton/broker/config"
	"github.com/baton/baton/proto"
)

const (
	gateTimeout = 10 * time.Second
	// drainFor lets a client read the server's last words before its socket closes.
	drainFor = 200 * time.Millisecond
	spareFor = time.Second
)

// gate is the NATS server that clients talk to. The journal is on another
// server, so no client can reach it by any subject.
type gate struct {
	server   *server.Server
	conn     *nats.Conn
	listener net.Listener
	bridges  sync.WaitGroup

	mu       sync.Mutex
	shut     bool
	requests sync.WaitGroup
	// spare hands a request to a goroutine that has finished its last one.
	spare chan *nats.Msg
}

func openGate(folder *folder, listen config.Listen, receive func(*gate, *nats.Msg)) (_ *gate, err error) {
	options := &server.Options{
		DontListen: true, NoLog: true, NoSigs: true, NoSystemAccount: true, MaxPayload: proto.MaxRequestBytes, MaxClosedClients: 1,
		AuthTimeout: gateTimeout.Seconds(), CustomClientAuthentication: admission{folder.issuer},
	}
	if listen.Address != "" {
		if err := listenOnTCP(options, listen); err != nil {
			return nil, err
		}
	}
	g := &gate{spare: make(chan *nats.Msg)}
	if g.server, err = server.NewServer(options); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			g.close()
		}
	}()
	g.server.Start()
	if listen.Address != "" && g.server.Addr() == nil {
		return nil, proto.Errorf(proto.CodeFailed, "cannot listen on %s", listen.Address).WithHint("Choose a free port on one of this machine's addresses.")
	}
	g.conn, err = nats.Connect("", nats.InProcessServer(g.server), nats.Token(string(folder.issuer.issue(callerBroker))), nats.Timeout(gateTimeout))
	if err != nil {
		return nil, err
	}
	subscription, err := g.conn.Subscribe(proto.SubjectPrefix+">", func(message *nats.Msg) {
		g.mu.Lock()
		defer g.mu.Unlock()
		if g.shut {
			return
		}
		select {
		case g.spare <- message:
		default:
			g.requests.Go(func() { g.work(message, receive) })
		}
	})
	if err != nil {
		return nil, err
	}
	if err := errors.Join(subscription.SetPendingLimits(-1, -1), g.conn.Flush()); err != nil {
		return nil, err
	}
	return g, g.listen(folder)
}

// listen opens the socket, in place of any earlier one.
func (g *gate) listen(folder *folder) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	socket, err := folder.socketPath()
	if err != nil || g.shut {
		return err
	}
	if g.listener != nil {
		g.listener.Close()
	}
	os.Remove(socket) // What is there was left by a broker that was killed.
	listener, err := net.Listen("unix", socket)
	if err != nil {
		return fmt.Errorf("opening the broker's socket: %w", err)
	}
	g.listener = listener
	g.bridges.Go(func() { g.accept(listener) })
	return nil
}

// work serves a request and stays a moment for more, as growing a fresh stack for each is costly.
func (g *gate) work(message *nats.Msg, receive func(*gate, *nats.Msg)) {
	idle := time.NewTimer(spareFor)
	defer idle.Stop()
	for message != nil {
		receive(g, message)
		idle.Reset(spareFor)
		select {
		case message = <-g.spare:
		case <-idle.C:
			return
		}
	}
}

func listenOnTCP(options *server.Options, listen config.Listen) error {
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
	options.TLSTimeout = gateTimeout.Seconds()
	return nil
}

func (g *gate) accept(listener net.Listener) {
	for {
		socket, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil {
			time.Sleep(10 * time.Millisecond) // Out of descriptors, until a client leaves.
			continue
		}
		g.bridges.Go(func() { g.bridge(socket) })
	}
}

// bridge joins a socket to the server, which cannot listen on one itself.
func (g *gate) bridge(socket net.Conn) {
	defer socket.Close()
	pipe, err := g.server.InProcessConn()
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

// listening reports whether the client that sent a request is still there.
func (g *gate) listening(reply string) bool {
	return g.server.GlobalAccount().SubscriptionInterest(reply)
}

func (g *gate) stopAdmitting() {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.listener != nil {
		g.listener.Close()
	}
	if !g.shut {
		g.shut = true
		close(g.spare)
	}
}

func (g *gate) close() {
	g.stopAdmitting()
	g.requests.Wait()
	if g.conn != nil {
		_ = g.conn.FlushTimeout(time.Second) // A reply that is lost is asked for again.
		g.conn.Close()
	}
	g.server.Shutdown()
	g.server.WaitForShutdown()
	g.bridges.Wait()
}

// admission lets a connection send only as its token's caller, and read only
// that caller's replies.
type admission struct{ issuer issuer }

func (a admission) Check(client server.ClientAuthentication) bool {
	token := proto.Token(client.GetOpts().Token)
	caller := token.Caller()
	if _, overTCP := client.RemoteAddress().(*net.TCPAddr); !a.issuer.issued(token) || overTCP && !isRemote(caller) {
		return false
	}
	user := &server.User{Username: string(caller)}
	if caller != callerBroker {
		user.Permissions = &server.Permissions{
			Publish:   &server.SubjectPermission{Allow: []string{caller.Subject(">")}},
			Subscribe: &server.SubjectPermission{Allow: []string{caller.ReplyPrefix() + ".>"}},
		}
	}
	client.RegisterUser(user)
	return true
}
