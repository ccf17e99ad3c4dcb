package journal

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/errgroup"

	"github.com/baton/baton/proto"
)

const (
	// firstTimeout is how long the first try of a request waits for its
	// answer. Later tries wait longer, up to maxTimeout.
	firstTimeout = time.Second
	maxTimeout   = 8 * time.Second
	// staleLeader is how long a cluster may disagree with what it acknowledged
	// before that counts as damage: a deposed leader answers for a moment.
	staleLeader = 2 * time.Second

	parallelGets = 16
	batchRecords = 512
	batchBytes   = 1 << 20
)

// stream is the JetStream stream that holds the records. On a cluster every
// read goes to its leader, since another replica may lag or be damaged.
type stream struct {
	name, subject string
	// private is set for the embedded server's stream, which has one replica.
	private    bool
	connection func() (*nats.Conn, error)
}

// extent is the range of sequences in a stream; first is last+1 if it is empty.
type extent struct{ first, last uint64 }

func streamConfig(name, subject string, first uint64) jetstream.StreamConfig {
	config := jetstream.StreamConfig{
		Name:       name,
		Subjects:   []string{subject},
		Storage:    jetstream.FileStorage,
		Discard:    jetstream.DiscardNew,
		DenyDelete: true,
		// Records carry no message id, but every start reads this window again.
		Duplicates: 100 * time.Millisecond,
	}
	if first > 1 {
		config.FirstSeq = first
	}
	return config
}

func refusedWith(err error, codes ...jetstream.ErrorCode) bool {
	refusal, ok := errors.AsType[*jetstream.APIError](err)
	return ok && slices.Contains(codes, refusal.ErrorCode)
}

// The server's codes for a cluster that is still forming or electing.
const (
	codeNoPeers      jetstream.ErrorCode = 10005
	codeNotAvailable jetstream.ErrorCode = 10008
	codeNotLeader    jetstream.ErrorCode = 10009
	codeOffline      jetstream.ErrorCode = 10118
)

// isPermanent reports whether trying again would meet the same error.
func isPermanent(err error) bool {
	if _, ok := errors.AsType[*proto.Error](err); ok || errors.Is(err, nats.ErrMaxPayload) {
		return true
	}
	_, refused := errors.AsType[*jetstream.APIError](err)
	return refused && !refusedWith(err, codeNotAvailable, codeNotLeader, codeOffline)
}

// retry repeats a request that is safe to repeat until it is answered or ctx ends.
func (s *stream) retry(ctx context.Context, request func(context.Context, *nats.Conn) error) error {
	for timeout := firstTimeout; ; timeout = min(2*timeout, maxTimeout) {
		nc, err := s.connection()
		if err != nil {
			return err
		}
		try, cancel := context.WithTimeout(ctx, timeout)
		err = request(try, nc)
		cancel()
		if err == nil || isPermanent(err) {
			return err
		}
		if !pause(ctx) {
			return s.unavailable(joinErrors(err, nc.LastError()))
		}
	}
}

// pause waits a moment, with jitter, and reports whether ctx is still live.
func pause(ctx context.Context) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(20*time.Millisecond + rand.N(80*time.Millisecond)):
		return true
	}
}

func (s *stream) unavailable(cause error) error {
	if s.private {
		return proto.Errorf(proto.CodeUnavailable, "the journal did not answer in time: %v", cause).
			WithHint("Check the disk, and try again.")
	}
	return proto.Errorf(proto.CodeUnavailable, "the NATS cluster did not answer: %v", cause).
		WithHint("Check that a majority of its servers is running and reachable, and try again.")
}

// api cannot fail, as it is given no options.
func api(nc *nats.Conn) jetstream.JetStream {
	js, _ := jetstream.New(nc)
	return js
}

// configure takes jetstream.JetStream.CreateStream or UpdateStream.
func (s *stream) configure(ctx context.Context, apply func(jetstream.JetStream, context.Context, jetstream.StreamConfig) (jetstream.Stream, error), config jetstream.StreamConfig) error {
	return s.retry(ctx, func(ctx context.Context, nc *nats.Conn) error {
		_, err := apply(api(nc), ctx, config)
		return err
	})
}

func (s *stream) delete(ctx context.Context) error {
	return s.retry(ctx, func(ctx context.Context, nc *nats.Conn) error { return api(nc).DeleteStream(ctx, s.name) })
}

// use looks the stream up, and hands it over.
func (s *stream) use(ctx context.Context, request func(context.Context, jetstream.Stream) error) error {
	return s.retry(ctx, func(ctx context.Context, nc *nats.Conn) error {
		found, err := api(nc).Stream(ctx, s.name)
		if err != nil {
			return err
		}
		return request(ctx, found)
	})
}

func (s *stream) purge(ctx context.Context, options ...jetstream.StreamPurgeOpt) error {
	return s.use(ctx, func(ctx context.Context, found jetstream.Stream) error { return found.Purge(ctx, options...) })
}

// preferLeader asks for a server to lead the stream. nats.go has no call for that.
func (s *stream) preferLeader(ctx context.Context, server string) error {
	return s.retry(ctx, func(ctx context.Context, nc *nats.Conn) error {
		answer, err := nc.RequestWithContext(ctx, jetstream.DefaultAPIPrefix+"STREAM.LEADER.STEPDOWN."+s.name, fmt.Appendf(nil, `{"placement":{"preferred":%q}}`, server))
		var reply struct{ Error *jetstream.APIError }
		if err == nil && json.Unmarshal(answer.Data, &reply) == nil && reply.Error != nil {
			return reply.Error
		}
		return err
	})
}

// info describes the stream as its leader sees it, or fails with errNoStream.
func (s *stream) info(ctx context.Context) (info jetstream.StreamInfo, err error) {
	err = s.use(ctx, func(_ context.Context, found jetstream.Stream) error {
		info = *found.CachedInfo()
		if info.Config.Replicas > 1 && (info.Cluster == nil || info.Cluster.Leader == "") {
			return errors.New("the stream has no leader")
		}
		return nil
	})
	if refusedWith(err, jetstream.JSErrCodeStreamNotFound) {
		err = errNoStream
	}
	return info, err
}

// extent fails with ErrReopen if the stream is no longer the one that was opened.
func (s *stream) extent(ctx context.Context) (extent, error) {
	info, err := s.info(ctx)
	switch {
	case errors.Is(err, errNoStream) && s.private:
		return extent{}, damaged(0, "its stream is gone")
	case errors.Is(err, errNoStream), err == nil && subjectOf(info) != s.subject:
		return extent{}, ErrReopen
	}
	return extent{max(info.State.FirstSeq, 1), info.State.LastSeq}, err
}

func subjectOf(info jetstream.StreamInfo) string {
	if len(info.Config.Subjects) == 0 {
		return ""
	}
	return info.Config.Subjects[0]
}

// extentReaching gives a cluster a moment to show a record that it acknowledged.
func (s *stream) extentReaching(ctx context.Context, seq uint64) (extent, error) {
	for start := time.Now(); ; {
		span, err := s.extent(ctx)
		if err != nil || span.last >= seq || s.private || time.Since(start) > staleLeader {
			return span, err
		}
		if !pause(ctx) {
			return span, s.unavailable(ctx.Err())
		}
	}
}

// get returns the frame stored at seq, or nil if there is none.
func (s *stream) get(ctx context.Context, seq uint64) ([]byte, error) {
	frames, err := s.getSeveral(ctx, seq, 1)
	return frames[0], err
}

// scan hands over what is stored at each sequence from first to last, nil for nothing.
func (s *stream) scan(ctx context.Context, first, last uint64, each func(frame []byte) error) error {
	fetch := s.getSeveral
	if s.private {
		fetch = s.getBatch
	}
	for seq := first; seq <= last; {
		frames, err := fetch(ctx, seq, last-seq+1)
		if err != nil {
			return err
		}
		for _, frame := range frames {
			if err := each(frame); err != nil {
				return err
			}
			seq++
		}
	}
	return nil
}

// getSeveral gets between one and count consecutive frames.
func (s *stream) getSeveral(ctx context.Context, first, count uint64) ([][]byte, error) {
	frames := make([][]byte, min(count, parallelGets))
	err := s.use(ctx, func(ctx context.Context, found jetstream.Stream) error {
		group, ctx := errgroup.WithContext(ctx)
		for i := range frames {
			group.Go(func() error {
				message, err := found.GetMsg(ctx, first+uint64(i))
				if err == nil {
					frames[i] = message.Data
				} else if errors.Is(err, jetstream.ErrMsgNotFound) {
					return nil
				}
				return err
			})
		}
		return group.Wait()
	})
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		err = nil
	}
	return frames, err
}

// getBatch is getSeveral in one request, which nats.go has no call for. It reads
// from any replica, so it is only for a stream that has one.
func (s *stream) getBatch(ctx context.Context, first, count uint64) (frames [][]byte, err error) {
	count = min(count, batchRecords)
	request := fmt.Appendf(nil, `{"seq":%d,"batch":%d,"max_bytes":%d,"next_by_subj":%q}`, first, count, batchBytes, s.subject)
	err = s.retry(ctx, func(ctx context.Context, nc *nats.Conn) error {
		frames = nil
		replies, err := nc.SubscribeSync(nc.NewInbox())
		if err != nil {
			return err
		}
		defer func() { _ = replies.Unsubscribe() }() // It fails only on a closed connection.
		if err := nc.PublishRequest(jetstream.DefaultAPIPrefix+"DIRECT.GET."+s.name, replies.Subject, request); err != nil {
			return err
		}
		for seq := first; seq < first+count; seq++ {
			reply, err := replies.NextMsgWithContext(ctx)
			if errors.Is(err, nats.ErrNoResponders) {
				break
			} else if err != nil {
				return err
			}
			// The batch's end has no sequence, and a gap has a later one.
			if reply.Header.Get(jetstream.SequenceHeader) != strconv.FormatUint(seq, 10) {
				break
			}
			frames = append(frames, reply.Data)
		}
		return nil
	})
	if err == nil && len(frames) == 0 {
		return s.getSeveral(ctx, first, 1)
	}
	return frames, err
}
