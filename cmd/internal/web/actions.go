package web

import (
	"context"
	"encoding/json"
	"net/http"

	"github.com/baton/baton/cmd/internal/landing"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/client"
)

// addActions lists all that the page can ask of the broker.
func (s *Server) addActions(mux *http.ServeMux) {
	mux.Handle("POST /send", forward(s, proto.OpSend, unchanged))
	mux.Handle("POST /ack", forward(s, proto.OpAck, unchanged))
	mux.Handle("POST /release", forward(s, proto.OpRelease, unchanged))
	mux.Handle("POST /stop", forward(s, proto.OpStop, unchanged))
	mux.Handle("POST /brief", forward(s, proto.OpBrief, unchanged))
	mux.Handle("POST /history", forward(s, proto.OpHistory, unchanged))
	mux.Handle("POST /diff", forward(s, proto.OpDiff, unchanged))
	mux.Handle("POST /task", forward(s, proto.OpTaskMark, unchanged))
	mux.Handle("POST /pause", forward(s, proto.OpPause, unchanged))
	// The page names an agent and a launcher. It has no say in an environment or a command.
	mux.Handle("POST /resume", forward(s, proto.OpSpawn, func(asked proto.SpawnRequest) proto.SpawnRequest {
		return proto.SpawnRequest{Agent: asked.Agent, Launcher: asked.Launcher, Env: s.options.Env}
	}))
	mux.Handle("POST /switch", forward(s, proto.OpSwitch, func(asked proto.SwitchRequest) proto.SwitchRequest {
		asked.Env = s.options.Env
		return asked
	}))
	mux.Handle("POST /land", serve(s.land))
}

func (s *Server) land(ctx context.Context, request proto.AgentRequest) (landing.Outcome, error) {
	options := landing.Options{Tree: s.options.Tree, Limit: landing.DefaultLimit, Env: s.options.Env, Say: func(string) {}}
	outcomes, err := landing.Run(ctx, s.options.Operator, []proto.Name{request.Agent}, options)
	if len(outcomes) == 0 {
		return landing.Outcome{}, err
	}
	return outcomes[0], nil
}

func unchanged[Request any](request Request) Request { return request }

func forward[Request, Reply any](s *Server, op proto.Op[Request, Reply], complete func(Request) Request) http.HandlerFunc {
	return serve(func(ctx context.Context, request Request) (Reply, error) {
		return client.Call(ctx, s.options.Operator, op, complete(request))
	})
}

// serve answers with the reply, or with the refusal under "error".
func serve[Request, Reply any](act func(context.Context, Request) (Reply, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		var request Request
		if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, proto.MaxRequestBytes)).Decode(&request); err != nil {
			refuse(w, proto.Errorf(proto.CodeInvalid, "the request cannot be read: %v", err).WithHint("Reload the page."))
			return
		}
		reply, err := act(r.Context(), request)
		if err != nil {
			refuse(w, err)
			return
		}
		_ = json.NewEncoder(w).Encode(reply)
	}
}

func refuse(w http.ResponseWriter, err error) {
	w.WriteHeader(http.StatusUnprocessableEntity)
	_ = json.NewEncoder(w).Encode(proto.Response{Error: proto.AsError(err)})
}
