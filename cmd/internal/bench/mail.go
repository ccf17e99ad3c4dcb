package main

import (
	"fmt"
	"sync"
	"time"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/client"
)

const mailRounds = 3000

// measureSend alternates with the baseline, so that both meet the same noise.
func measureSend(l *lab) {
	agents, server := l.newRepo(1).agents(3), l.bareClients(1)[0]
	var baseline, sent, delivered samples
	arrived := make(chan struct{})
	go func() {
		var last proto.MessageID
		for range mailRounds {
			last = call(agents[2], proto.OpInbox, proto.InboxRequest{After: last, Wait: proto.Duration{Duration: time.Minute}}).Messages[0].ID
			arrived <- struct{}{}
		}
	}()
	for range mailRounds {
		sent.time(func() { call(agents[0], proto.OpSend, proto.SendRequest{To: nameOf(1), Body: body}) })
		baseline.time(func() { server.publish(); server.roundTrip() })
		var sending sync.WaitGroup
		delivered.time(func() {
			sending.Go(func() { call(agents[0], proto.OpSend, proto.SendRequest{To: nameOf(2), Body: body}) })
			<-arrived
		})
		sending.Wait()
		// The receiver's next wait is on its way, and must not weigh on the next send.
		server.roundTrip()
	}
	atMost(2, "Durable send, median", sent.median(), "fsynced publish and a round trip", baseline.median())
	atMost(3, "Send until a waiting receiver has it, p99", delivered.percentile(99), "the same, p99", baseline.percentile(99))
}

const senders = 64

func together(do func(sender int)) time.Duration {
	began := time.Now()
	var running sync.WaitGroup
	for sender := range senders {
		running.Go(func() { do(sender) })
	}
	running.Wait()
	return time.Since(began)
}

// measureThroughput also times round trips that store nothing. No broker behind
// NATS can be faster, so they show whether the processor or the disk is the limit.
func measureThroughput(l *lab) {
	const rounds, each = 5, 200
	agents, servers := l.newRepo(1).agents(senders), l.bareClients(senders)
	round := func(do func(sender int)) time.Duration {
		return together(func(i int) {
			for range each {
				do(i)
			}
		})
	}
	var baton, baseline, echoes samples
	for range rounds {
		baton = append(baton, round(func(i int) {
			call(agents[i], proto.OpSend, proto.SendRequest{To: nameOf((i + 1) % senders), Body: body})
		}))
		baseline = append(baseline, round(func(i int) { servers[i].publish() }))
		echoes = append(echoes, round(func(i int) { servers[i].roundTrip() }))
	}
	rate := func(s samples) float64 { return senders * each / s.median().Seconds() }
	share := rate(baton) / rate(echoes)
	row("Sends a second from 64 agents", fmt.Sprintf("%.0f", rate(baton)), fmt.Sprintf("%.0f bare round trips (%.0f fsynced publishes)", rate(echoes), rate(baseline)),
		fmt.Sprintf("%.0f%%", 100*share), "≥ 45%", share >= 0.45)
}

// exchange sends and acknowledges at least so many messages.
func exchange(agents []*client.Client, messages int) {
	const batch = 50
	together(func(i int) {
		for sent := 0; sent < messages/senders+1; sent += batch {
			var ids []proto.MessageID
			for range batch {
				ids = append(ids, call(agents[i], proto.OpSend, proto.SendRequest{To: nameOf(i), Body: body}).ID)
			}
			call(agents[i], proto.OpAck, proto.MessagesRequest{IDs: ids})
		}
	})
}
