package broker

import "sync"

// syncMap is a sync.Map with types. Its zero value is ready.
type syncMap[Key comparable, Value any] struct{ entries sync.Map }

// load gives the zero value for a key that is not there.
func (m *syncMap[Key, Value]) load(key Key) Value {
	stored, _ := m.entries.Load(key)
	value, _ := stored.(Value)
	return value
}

func (m *syncMap[Key, Value]) loadOrStore(key Key, value Value) (_ Value, loaded bool) {
	stored, loaded := m.entries.LoadOrStore(key, value)
	return stored.(Value), loaded
}

func (m *syncMap[Key, Value]) loadAndDelete(key Key) (_ Value, loaded bool) {
	stored, loaded := m.entries.LoadAndDelete(key)
	value, _ := stored.(Value)
	return value, loaded
}

func (m *syncMap[Key, Value]) store(key Key, value Value) { m.entries.Store(key, value) }

func (m *syncMap[Key, Value]) delete(key Key) { m.entries.Delete(key) }

func (m *syncMap[Key, Value]) deleteFunc(unwanted func(Key) bool) {
	for key := range m.entries.Range {
		if unwanted(key.(Key)) {
			m.entries.Delete(key)
		}
	}
}
