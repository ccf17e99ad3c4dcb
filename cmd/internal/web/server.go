// Package web serves the operator's live page on loopback.
//
// It owns the page, and the checks that keep other sites and other users away
// from it. It translates between HTTP and the broker's operations, and holds no
// rules about agents or claims.
package web

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"embed"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/client"
	"github.com/baton/baton/proto/project"
)

//go:embed page
var page embed.FS

// The page may run its own scripts, and may not turn a string into markup.
const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// Options say which project the page shows, and where.
type Options struct {
	// Operator is a connection to the broker as the operator.
	Operator *client.Client
	// Tree is a worktree of the project.
	Tree project.Tree
	// Port is on 127.0.0.1. With 0, a free one is chosen.
	Port int
	// Env is the environment of the sessions and checks that the page starts.
	Env []string
}

// Server is the page's HTTP server.
type Server struct {
	options  Options
	listener net.Listener
	secret   string

	opening sync.Once
	opened  chan struct{}
}

// Listen opens the port. Serve must follow, and closes it.
func Listen(ctx context.Context, options Options) (*Server, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(options.Port)))
	if err != nil {
		return nil, proto.Errorf(proto.CodeInvalid, "cannot use port %d: %v", options.Port, err).
			WithHint("Leave out --port, and a free one is chosen.")
	}
	return &Server{options: options, listener: listener, secret: rand.Text(), opened: make(chan struct{})}, nil
}

// URL is the page's address. Whoever has it acts as the operator.
func (s *Server) URL() string { return fmt.Sprintf("http://%s/%s/", s.listener.Addr(), s.secret) }

// Opened closes when a browser first shows the page.
func (s *Server) Opened() <-chan struct{} { return s.opened }

// Serve answers requests until ctx ends.
func (s *Server) Serve(ctx context.Context) error {
	server := &http.Server{
		Handler:           s.guard(s.routes()),
		ReadHeaderTimeout: 10 * time.Second,
		BaseContext:       func(net.Listener) context.Context { return ctx },
	}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(s.listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

func (s *Server) routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, r *http.Request) { http.ServeFileFS(w, r, page, "page/index.html") })
	mux.HandleFunc("GET /{file}", func(w http.ResponseWriter, r *http.Request) {
		http.ServeFileFS(w, r, page, "page/"+r.PathValue("file"))
	})
	mux.HandleFunc("GET /events", s.stream)
	s.addActions(mux)
	return mux
}

// guard admits only the page itself. The Host check defeats a name that was
// pointed at loopback, and the Origin check a request from another site.
func (s *Server) guard(next http.Handler) http.Handler {
	_, port, _ := net.SplitHostPort(s.listener.Addr().String())
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", contentPolicy)
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "same-origin")
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("Cache-Control", "no-store")

		secret, _, slash := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
		origin := r.Header.Get("Origin")
		switch {
		case r.Host != "127.0.0.1:"+port && r.Host != "localhost:"+port:
			http.Error(w, "Baton's page answers only to 127.0.0.1:"+port+" and localhost:"+port+".", http.StatusForbidden)
		case origin != "http://"+r.Host && (origin != "" || r.Method == http.MethodPost):
			http.Error(w, "Baton takes requests only from its own page.", http.StatusForbidden)
		case subtle.ConstantTimeCompare([]byte(secret), []byte(s.secret)) != 1:
			http.Error(w, "Open the whole address that baton printed. It is new at each start.", http.StatusForbidden)
		case !slash:
			http.Redirect(w, r, "/"+s.secret+"/", http.StatusFound)
		default:
			http.StripPrefix("/"+s.secret, next).ServeHTTP(w, r)
		}
	})
}
