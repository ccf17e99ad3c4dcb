package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// serveBare is a NATS server with one fsynced stream and an echo service. Like a
// broker it is a process of its own. It ends when its input does.
func serveBare(store string) {
	s := must(server.NewServer(&server.Options{Host: "127.0.0.1", Port: -1, JetStream: true, StoreDir: store, SyncAlways: true, NoLog: true, NoSigs: true}))
	s.Start()
	defer s.Shutdown()
	if !s.ReadyForConnections(time.Minute) {
		check(fmt.Errorf("the bare server did not start"))
	}
	conn := must(nats.Connect("", nats.InProcessServer(s)))
	must(must(jetstream.New(conn)).CreateStream(context.Background(), jetstream.StreamConfig{Name: "bare"}))
	must(conn.Subscribe("echo", func(m *nats.Msg) { check(m.Respond(m.Data)) }))
	check(conn.Flush())
	fmt.Println(s.ClientURL())
	must(io.Copy(io.Discard, os.Stdin))
}

// bare is a connection to that server.
type bare struct {
	conn   *nats.Conn
	stream jetstream.JetStream
}

func (l *lab) bareClients(count int) []bare {
	command := exec.Command(must(os.Executable()), "-bare-server", must(os.MkdirTemp(l.scratch, "bare")))
	in, out := must(command.StdinPipe()), must(command.StdoutPipe())
	check(command.Start())
	l.afterwards(func() {
		in.Close()
		check(command.Wait())
	})
	url := strings.TrimSpace(must(bufio.NewReader(out).ReadString('\n')))
	var clients []bare
	for range count {
		conn := must(nats.Connect(url))
		l.afterwards(conn.Close)
		clients = append(clients, bare{conn, must(jetstream.New(conn))})
	}
	return clients
}

func (b bare) publish() { must(b.stream.Publish(context.Background(), "bare", []byte(body))) }

func (b bare) roundTrip() { must(b.conn.Request("echo", []byte(body), time.Minute)) }
