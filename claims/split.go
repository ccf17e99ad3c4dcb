package claims

import (
	"slices"

	"github.com/baton/baton/proto"
)

// MaxEditText bounds the contents in one request. JSON may spell a byte with six.
const MaxEditText = proto.MaxRequestBytes / 8

// SplitEdit fits an edit within the limits of a request, so that none is too large to be
// judged. A file with too much text counts as a whole. The first part has all but the files.
func SplitEdit(edit proto.EditRequest) []proto.EditRequest {
	if edit.Empty() {
		return nil
	}
	parts, size := []proto.EditRequest{edit}, 0
	parts[0].Changes, parts[0].Removals = nil, nil
	for _, change := range edit.Changes {
		text := textBytes(change)
		if text > MaxEditText {
			change.Before, change.After, change.Replace, text = nil, nil, nil, 0
		}
		if size += text; size > MaxEditText || len(parts[len(parts)-1].Changes) == proto.MaxZonesPerAsk {
			parts, size = append(parts, proto.EditRequest{}), text
		}
		parts[len(parts)-1].Changes = append(parts[len(parts)-1].Changes, change)
	}
	for i, removals := range slices.Collect(slices.Chunk(edit.Removals, proto.MaxZonesPerAsk)) {
		if i == len(parts) {
			parts = append(parts, proto.EditRequest{})
		}
		parts[i].Removals = removals
	}
	return parts
}

func textBytes(change proto.Change) (size int) {
	for _, text := range []*string{change.Before, change.After} {
		if text != nil {
			size += len(*text)
		}
	}
	for _, replacement := range change.Replace {
		size += len(replacement.Old) + len(replacement.New)
	}
	return size
}
