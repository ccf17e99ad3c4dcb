package broker

// keyedLocks lets one goroutine at a time hold each key.
type keyedLocks struct {
	held syncMap[string, chan struct{}]
}

func (l *keyedLocks) lock(key string) (unlock func()) {
	released := make(chan struct{})
	for {
		other, taken := l.held.loadOrStore(key, released)
		if !taken {
			return func() { l.held.delete(key); close(released) }
		}
		<-other
	}
}
