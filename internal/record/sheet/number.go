package sheet

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/grid/grid/internal/block"
)

// The errors of cells continue a sentence that starts with the cell.
var (
	errNotNumber = errors.New("is not a number")
	errNotWhole  = errors.New("is not a whole number; use a float field")
	errRounded   = errors.New("has probably lost digits, as long numbers do in a spreadsheet; export the column as text, or use a float field")
	errRange     = errors.New("is out of range")
)

// Float reads a cell as a floating-point number of the given size.
func Float(cell string, mark block.Decimal, bits int) (float64, error) {
	if !isPlain(cell, mark == block.DecimalPoint || mark == block.DecimalPlain) && !isNonFinite(cell) {
		var err error
		if cell, err = Number(cell, mark); err != nil {
			return 0, err
		}
	}
	f, err := strconv.ParseFloat(cell, bits)
	return f, explain(err)
}

// Int reads a cell as a signed integer of the given size.
func Int(cell string, mark block.Decimal, bits int) (int64, error) {
	digits, err := whole(cell, mark)
	if err != nil {
		return 0, err
	}
	n, err := strconv.ParseInt(digits, 10, bits)
	return n, explain(err)
}

// Uint reads a cell as an unsigned integer of the given size.
func Uint(cell string, mark block.Decimal, bits int) (uint64, error) {
	digits, err := whole(cell, mark)
	if err != nil {
		return 0, err
	}
	digits, negative := strings.CutPrefix(digits, "-")
	if negative && significant(digits) != "" {
		return 0, errRange
	}
	n, err := strconv.ParseUint(digits, 10, bits)
	return n, explain(err)
}

func explain(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, strconv.ErrRange):
		return errRange
	}
	return errNotNumber
}

// whole returns the sign and digits of a cell that spells an integer, such as 1 200, 12.0 or 1e+05.
func whole(cell string, mark block.Decimal) (string, error) {
	if isPlain(cell, false) {
		return cell, nil
	}
	if mark == block.DecimalPlain {
		mark = "" // a program would not write the integer 1 as 1.000
	}
	number, err := Number(cell, mark)
	if err != nil {
		return "", err
	}
	if exponent := strings.IndexAny(number, "eE"); exponent >= 0 {
		f, _ := strconv.ParseFloat(number, 64) // too large a number gives infinity
		if math.Abs(f) >= 1e11 {               // where Excel starts to round to six digits
			return "", errRounded
		}
		mantissa := number[:exponent]
		if number = strconv.FormatFloat(f, 'f', -1, 64); significant(number) != significant(mantissa) {
			return "", errNotWhole // its fraction is too fine for a float
		}
	}
	digits, fraction, _ := strings.Cut(number, ".")
	if strings.Trim(fraction, "0") != "" {
		return "", errNotWhole
	}
	if significant(digits) == "" {
		return "0", nil // also for .0
	}
	return digits, nil
}

// significant returns the digits of a plain number from the first to the last that is not zero.
func significant(number string) string {
	return strings.Trim(strings.Replace(number, ".", "", 1), "-0")
}

// isPlain reports whether a cell has only a minus, digits and, if allowed, points, and so needs no rewriting.
func isPlain(cell string, points bool) bool {
	for _, c := range []byte(strings.TrimPrefix(cell, "-")) {
		if !isDigit(c) && (c != '.' || !points) {
			return false
		}
	}
	return !points || strings.Count(cell, ".") < 2
}

func isNonFinite(cell string) bool {
	cell = strings.TrimLeft(cell, "+-")
	return strings.EqualFold(cell, "nan") || strings.EqualFold(cell, "inf") || strings.EqualFold(cell, "infinity")
}

// Number rewrites a number as strconv reads it, with all its digits.
func Number(cell string, mark block.Decimal) (string, error) {
	point, comma := rewrite(cell, '.', ','), rewrite(cell, ',', '.')
	switch {
	case point == "" && comma == "":
		return "", errNotNumber
	case point == comma:
		return point, nil
	case point != "" && (mark == block.DecimalPoint || mark == block.DecimalPlain && !strings.Contains(cell, ",")):
		return point, nil
	case comma != "" && mark == block.DecimalComma:
		return comma, nil
	case point != "" && comma != "":
		return "", fmt.Errorf("may be %s or %s; choose with --decimal point or --decimal comma", point, comma)
	case mark == "" || mark == block.DecimalPlain && point != "":
		return point + comma, nil // one of them is empty
	case point != "":
		return "", errors.New("fits a decimal point, but its column is read with a decimal comma; correct it, or pass --decimal point")
	}
	return "", errors.New("fits a decimal comma, but its column is read with a decimal point; correct it, or pass --decimal comma")
}

// decimalOf returns the only decimal mark with which the cell is a number, if there is just one.
func decimalOf(cell string) block.Decimal {
	if strings.IndexByte(cell, '.') < 0 && strings.IndexByte(cell, ',') < 0 {
		return ""
	}
	point, comma := rewrite(cell, '.', ',') != "", rewrite(cell, ',', '.') != ""
	switch {
	case point == comma:
		return ""
	case point:
		return block.DecimalPoint
	}
	return block.DecimalComma
}

// rewrite returns the plain form of a number written with the given marks, or "" if it is none.
func rewrite(cell string, decimal, thousands byte) string {
	sign, rest := cutSign(cell)
	integer, rest := cutGroups(rest, thousands)
	var fraction string
	if rest != "" && rest[0] == decimal {
		fraction, rest = cutDigits(rest[1:])
	}
	switch {
	case integer == "" && fraction == "", rest != "" && !isExponent(rest):
		return ""
	case fraction == "":
		return sign + integer + rest
	}
	return sign + integer + "." + fraction + rest
}

func cutSign(s string) (sign, rest string) {
	for _, minus := range []string{"-", "\u2212"} {
		if rest, ok := strings.CutPrefix(s, minus); ok {
			return "-", rest
		}
	}
	// Accountants write (87.25) or 87.25-. Without a mark, (212) is as likely an area code.
	if inner, ok := strings.CutSuffix(s, ")"); ok && s[0] == '(' && strings.ContainsAny(s, ".,") {
		return "-", inner[1:]
	}
	if rest, ok := strings.CutSuffix(s, "-"); ok && strings.ContainsAny(s, ".,") {
		return "-", rest
	}
	return "", strings.TrimPrefix(s, "+")
}

// cutGroups cuts leading digits, which may be grouped in threes by the thousands mark, spaces or apostrophes.
func cutGroups(s string, thousands byte) (digits, rest string) {
	digits, rest = cutDigits(s)
	if digits == "" || len(digits) > 3 || digits[0] == '0' {
		return digits, rest
	}
	for rest != "" {
		mark, size := utf8.DecodeRuneInString(rest)
		group, after := cutDigits(rest[size:])
		if len(group) != 3 || mark != rune(thousands) && !strings.ContainsRune(" \u00a0\u202f\u2009'\u2019", mark) {
			break
		}
		digits, rest = digits+group, after
	}
	return digits, rest
}

func isExponent(s string) bool {
	if s[0] != 'e' && s[0] != 'E' {
		return false
	}
	if s = s[1:]; s != "" && (s[0] == '+' || s[0] == '-') {
		s = s[1:]
	}
	digits, rest := cutDigits(s)
	return digits != "" && rest == ""
}

func cutDigits(s string) (digits, rest string) {
	n := 0
	for n < len(s) && isDigit(s[n]) {
		n++
	}
	return s[:n], s[n:]
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
