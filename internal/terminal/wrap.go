package terminal

import "github.com/rivo/uniseg"

// Continued ends a line whose text goes on in the next.
const Continued = "…"

// Cut returns the first line of escaped text that is wrapped to a width, and the rest.
// If there is a rest, the line leaves room for [Continued]. It breaks between words where it can,
// and takes at least one character.
func Cut(text []byte, width int) (line, rest []byte) {
	var used, end, wordEnd int
	for state, left := -1, text; len(left) > 0; {
		var boundary int
		_, left, boundary, state = uniseg.Step(left, state)
		if used += boundary >> uniseg.ShiftWidth; used > width && end > 0 {
			if wordEnd > end/2 {
				end = wordEnd
			}
			return text[:end], text[end:]
		}
		if used < width || end == 0 {
			if end = len(text) - len(left); boundary&uniseg.MaskLine != uniseg.LineDontBreak {
				wordEnd = end
			}
		}
	}
	return text, nil
}
