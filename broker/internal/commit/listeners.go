package commit

import (
	"sync"

	"github.com/baton/baton/proto"
)

// AnyChange is the topic of a listener that wants to hear of every record.
const AnyChange proto.Name = ""

// listeners wakes the requests that wait for something to happen to an agent.
type listeners struct {
	mu     sync.Mutex
	topics map[proto.Name]map[chan struct{}]struct{}
}

func (l *listeners) listen(topic proto.Name) (woken <-chan struct{}, stop func()) {
	signal := make(chan struct{}, 1)
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.topics == nil {
		l.topics = map[proto.Name]map[chan struct{}]struct{}{}
	}
	if l.topics[topic] == nil {
		l.topics[topic] = map[chan struct{}]struct{}{}
	}
	l.topics[topic][signal] = struct{}{}
	return signal, func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		if delete(l.topics[topic], signal); len(l.topics[topic]) == 0 {
			delete(l.topics, topic)
		}
	}
}

func (l *listeners) wake(topics ...proto.Name) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, topic := range topics {
		for signal := range l.topics[topic] {
			Signal(signal)
		}
	}
}

func (l *listeners) wakeAll() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, signals := range l.topics {
		for signal := range signals {
			Signal(signal)
		}
	}
}

// Signal fills a channel of one place, without waiting.
func Signal(signal chan<- struct{}) {
	select {
	case signal <- struct{}{}:
	default:
	}
}
