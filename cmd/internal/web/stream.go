package web

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"reflect"
	"sync"
	"time"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/client"
)

const (
	// longWait is how long the broker holds a question that has no news.
	longWait = time.Minute
	// refresh is how soon the page has what changes with no record: tokens, diffs and some needs.
	refresh = 2 * time.Second
	// breath is the least time between two updates, so that a burst of records
	// costs the broker and the browser one.
	breath = 100 * time.Millisecond
)

// update is one server-sent event. It has one of its fields.
type update struct {
	View  *view        `json:"view,omitempty"`
	Radar *proto.Radar `json:"radar,omitempty"`
	// RadarFault leaves the rest of the page live. Fault ends the stream, and the browser opens another.
	RadarFault *proto.Error `json:"radar_fault,omitempty"`
	Fault      *proto.Error `json:"fault,omitempty"`
}

// stream sends the state of the project, and again whenever it changes.
func (s *Server) stream(w http.ResponseWriter, r *http.Request) {
	s.opening.Do(func() { close(s.opened) })
	w.Header().Set("Content-Type", "text/event-stream")
	ctx, cancel := context.WithCancel(r.Context())
	var writing sync.Mutex
	send := func(u update) {
		data, err := json.Marshal(u)
		writing.Lock()
		if err == nil && ctx.Err() == nil {
			_, err = fmt.Fprintf(w, "data: %s\n\n", data)
		}
		if err != nil || http.NewResponseController(w).Flush() != nil {
			cancel()
		}
		writing.Unlock()
		select {
		case <-ctx.Done():
		case <-time.After(breath):
		}
	}
	var radar sync.WaitGroup
	radar.Go(func() { send(update{RadarFault: proto.AsError(s.followRadar(ctx, send))}) })
	send(update{Fault: proto.AsError(s.followJournal(ctx, send))})
	cancel()
	radar.Wait()
}

func (s *Server) followJournal(ctx context.Context, send func(update)) error {
	viewer := viewer{operator: s.options.Operator, dataDir: s.options.Tree.DataDir()}
	var request proto.StatusRequest
	var sent view
	for {
		status, err := client.Call(ctx, s.options.Operator, proto.OpStatus, request)
		if err != nil {
			return err
		}
		next, err := viewer.view(ctx, status)
		if err != nil {
			return err
		}
		if !reflect.DeepEqual(next, sent) {
			sent = next
			send(update{View: &next})
		}
		request = proto.StatusRequest{After: status.Broker.Seq, Wait: proto.Duration{Duration: refresh}}
	}
}

func (s *Server) followRadar(ctx context.Context, send func(update)) error {
	var request proto.RadarRequest
	for {
		radar, err := client.Call(ctx, s.options.Operator, proto.OpRadar, request)
		if err != nil {
			return err
		}
		send(update{Radar: &radar})
		request = proto.RadarRequest{After: radar.Revision, Wait: proto.Duration{Duration: longWait}}
	}
}
