//go:build !cgo

package symbols

import "errors"

// TreeSitter says whether this build can outline languages other than Go.
const TreeSitter = false

func outlineTree(language, []byte) ([]Symbol, []int, error) {
	return nil, nil, errors.New("this baton was built without cgo, so it finds symbols only in Go")
}
