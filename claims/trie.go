package claims

import (
	"slices"
	"strings"
)

// trie is a radix tree that counts the items at and beneath each key. What
// holds the items is up to V, which may be another trie. The zero trie is empty.
type trie[V any] struct {
	edge     string
	firsts   string // the first byte of each child's edge
	children []*trie[V]
	value    V
	own      int // items in value
	size     int // items in value and in all children
}

// change calls edit on the value at key, which adds (delta 1) or removes
// (delta -1) one item. Nodes that no longer serve are dropped.
func (t *trie[V]) change(key string, delta int, edit func(*V)) {
	t.size += delta
	if key == "" {
		t.own += delta
		edit(&t.value)
		return
	}
	i := strings.IndexByte(t.firsts, key[0])
	if i < 0 {
		i = len(t.children)
		t.firsts, t.children = t.firsts+key[:1], append(t.children, &trie[V]{edge: key})
	}
	child := t.children[i]
	shared := 0
	for shared < min(len(key), len(child.edge)) && key[shared] == child.edge[shared] {
		shared++
	}
	if shared < len(child.edge) {
		child.edge = child.edge[shared:]
		child = &trie[V]{edge: key[:shared], firsts: child.edge[:1], children: []*trie[V]{child}, size: child.size}
		t.children[i] = child
	}
	child.change(key[shared:], delta, edit)
	if child.size == 0 {
		t.firsts, t.children = t.firsts[:i]+t.firsts[i+1:], slices.Delete(t.children, i, i+1)
	} else if child.own == 0 && len(child.children) == 1 {
		t.children[i] = child.children[0]
		t.children[i].edge = child.edge + t.children[i].edge
	}
}

func (t *trie[V]) child(first byte) *trie[V] {
	if i := strings.IndexByte(t.firsts, first); i >= 0 {
		return t.children[i]
	}
	return nil
}

// along visits the value of each key that is a prefix of text, with the rest of text.
func (t *trie[V]) along(text string, visit func(value *V, rest string)) {
	for t != nil && strings.HasPrefix(text, t.edge) {
		if text = text[len(t.edge):]; t.own > 0 {
			visit(&t.value, text)
		}
		if text == "" {
			return
		}
		t = t.child(text[0])
	}
}

// within visits the value of each key that occurs in text, once for each place.
func (t *trie[V]) within(text string, visit func(*V)) {
	if t.own > 0 {
		visit(&t.value)
	}
	if len(t.children) == 0 {
		return
	}
	for i := range len(text) {
		t.child(text[i]).along(text[i:], func(value *V, _ string) { visit(value) })
	}
}

// beneath returns the subtree of the keys that start with prefix, or nil.
func (t *trie[V]) beneath(prefix string) *trie[V] {
	for t != nil && !strings.HasPrefix(t.edge, prefix) {
		rest, ok := strings.CutPrefix(prefix, t.edge)
		if !ok {
			return nil
		}
		t, prefix = t.child(rest[0]), rest
	}
	return t
}

// agreeing visits the value of each key that starts with text or that text starts with.
func (t *trie[V]) agreeing(text string, visit func(*V)) {
	t.above(text, visit)
	t.beneath(text).each(visit)
}

// above visits the value of each key that is a proper prefix of text.
func (t *trie[V]) above(text string, visit func(*V)) {
	t.along(text, func(value *V, rest string) {
		if rest != "" {
			visit(value)
		}
	})
}

func (t *trie[V]) each(visit func(*V)) {
	if t == nil {
		return
	}
	if t.own > 0 {
		visit(&t.value)
	}
	for _, child := range t.children {
		child.each(visit)
	}
}

func (t *trie[V]) count() int {
	if t == nil {
		return 0
	}
	return t.size
}
