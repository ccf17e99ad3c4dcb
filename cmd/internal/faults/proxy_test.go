package faults_test

import (
	"io"
	"net"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

// proxy is a link on loopback that can be cut. As in a real partition, nobody is
// told: bytes are dropped, and the connections break only when it is repaired.
type proxy struct {
	listener net.Listener

	mu      sync.Mutex
	severed bool
	conns   []net.Conn
}

func newProxy(t *testing.T, target string) *proxy {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	p := &proxy{listener: listener}
	t.Cleanup(func() { listener.Close(); p.repair() })
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			far, err := net.Dial("tcp", target)
			if err != nil {
				near.Close()
				continue
			}
			p.mu.Lock()
			p.conns = append(p.conns, near, far)
			p.mu.Unlock()
			go p.relay(near, far)
			go p.relay(far, near)
		}
	}()
	return p
}

func (p *proxy) address() string { return p.listener.Addr().String() }

func (p *proxy) relay(to io.WriteCloser, from io.Reader) {
	for buffer := make([]byte, 32<<10); ; {
		n, err := from.Read(buffer)
		p.mu.Lock()
		severed := p.severed
		p.mu.Unlock()
		if !severed {
			_, _ = to.Write(buffer[:n])
		}
		if err != nil {
			if !severed {
				to.Close()
			}
			return
		}
	}
}

func (p *proxy) cut() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.severed = true
}

func (p *proxy) repair() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, conn := range p.conns {
		conn.Close()
	}
	p.severed, p.conns = false, nil
}
