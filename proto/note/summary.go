package note

import (
	"slices"
	"strings"
	"time"
	"unicode/utf16"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
)

const (
	cutNotice = "\n[cut short: see the full brief]"
	// minBlock is the least room in which a section is still worth starting.
	minBlock = 120
	// leftOutRoom is kept for saying what did not fit.
	leftOutRoom = 200
)

// Summary writes the brief in fewer than limit characters, for a hook to inject.
// The goal, the next step, the constraints and the user's words get their room first,
// the other sections share what is left, and it points to file for the whole.
func Summary(brief proto.Brief, now time.Time, file string, limit int) string {
	if whole := Render(brief, now); width(whole) > limit {
		// A section is cut at its end, and the newest items must not be the ones to go.
		brief.Carried = slices.Clone(brief.Carried)
		slices.Reverse(brief.Carried)
	}
	opening, blocks, words := layOut(brief, now)
	pointer := "Read the full brief with `baton brief`."
	if file != "" {
		pointer = "Read the full brief in " + code(file) + "."
	}
	closing := pointer + " " + outrankNotice
	var texts []string
	for _, b := range blocks {
		texts = append(texts, b.String())
	}
	if width(opening)+width(closing)+2*minBlock > limit {
		opening, closing = "", pointer
		if brief.MustAccept {
			closing += " Then run `baton accept`."
		}
	}
	room := limit - 1 - width(opening) - width(closing) - len("\n\n\n")
	tellsLeftOut := false
	if width(joinBlocks(texts)) > room && room > 4*leftOutRoom {
		room -= leftOutRoom
		tellsLeftOut = true
	}
	// Long texts yield some room to the later sections; constraints never do.
	later := min(width(joinBlocks(texts[laterBlocks:])), room/4)
	long := []string{texts[goalBlock], texts[stepBlock], texts[wordsBlock]}
	share(long, max(room/2, room-later-width(texts[constraintsBlock])-minBlock), 0)
	texts[goalBlock], texts[stepBlock] = long[0], long[1]
	if long[2] != texts[wordsBlock] {
		title := blocks[wordsBlock].title
		texts[wordsBlock] = block{title, UserWords(words, brief.Record.Omitted, width(long[2])-len(title)-len("## \n\n"))}.String()
	}
	room = share(texts[:wordsBlock], room-width(texts[wordsBlock])-len("\n\n"), 0)
	share(texts[laterBlocks:], room, minBlock)
	if tellsLeftOut {
		closing = prefix(leftOut(brief, blocks, texts), leftOutRoom) + closing
	}
	text := joinBlocks(slices.Concat([]string{opening}, texts, []string{closing})) + "\n"
	return prefix(text, limit-1)
}

// leftOut names the items and sections of which nothing is shown.
func leftOut(brief proto.Brief, blocks []block, texts []string) string {
	shown := strings.Join(texts, "\n")
	var missing []string
	if older := len(brief.Carried) - strings.Count(shown, "\n- [c"); older > 0 {
		missing = append(missing, display.Count(older, "older item")+" that you must still follow")
	}
	for i, b := range blocks {
		if b.text != "" && texts[i] == "" {
			missing = append(missing, b.title)
		}
	}
	if len(missing) == 0 {
		return ""
	}
	return "Left out here: " + display.List(missing) + ". "
}

// share cuts texts to fit room together, and returns the room that is left.
// Short texts stay whole and long ones get equal parts; where a part would be
// under least, the last texts are left out.
func share(texts []string, room, least int) int {
	var order []int
	needed := 0
	for i, text := range texts {
		if text == "" {
			continue
		}
		if needed += min(width(text)+2, least); needed > room {
			texts[i] = ""
		} else {
			order = append(order, i)
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return width(texts[a]) - width(texts[b]) })
	for done, i := range order {
		if texts[i] = shorten(texts[i], room/(len(order)-done)-2); texts[i] != "" {
			room -= width(texts[i]) + 2
		}
	}
	return room
}

// shorten cuts a section to room, at a line end if one is near.
func shorten(text string, room int) string {
	if width(text) <= room {
		return text
	}
	const closingFence = 8
	kept := prefix(strings.TrimSuffix(text, cutNotice), room-len(cutNotice)-closingFence)
	if at := strings.LastIndexByte(kept, '\n'); at > len(kept)*3/4 {
		kept = kept[:at]
	}
	if kept = strings.TrimSpace(kept); kept == "" {
		return ""
	}
	for _, l := range scan(kept) {
		if l.unclosed {
			row := strings.TrimSpace(l.text)
			kept += prefix("\n"+row[:len(row)-len(strings.TrimLeft(row, "`~"))], closingFence)
			break
		}
	}
	return kept + cutNotice
}

// width counts UTF-16 units, the strictest way in which a client counts characters.
func width(text string) int {
	units := 0
	for _, r := range text {
		units += utf16.RuneLen(r)
	}
	return units
}

func prefix(text string, room int) string {
	for at, r := range text {
		if room -= utf16.RuneLen(r); room < 0 {
			return text[:at]
		}
	}
	return text
}
