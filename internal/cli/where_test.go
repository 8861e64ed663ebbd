package cli

import "testing"

func TestWhereTellsComparisonsFromSQL(t *testing.T) {
	for wantSQL, texts := range map[bool][]string{
		false: {
			`salary>=1000`, `>=100`, `name=Ann Lee`, `name=O'Brien`, `name!=Tom and Jerry`, `first name=Ann`, `first-name=Ann`,
			`zip="007"`, `note="a AND 'b'"`, `address={"city":"Oslo"}`, `boss=null`, `km/h>5`, `path=/a/b`, `mail=a+b@c.org`,
			`hired>=2024-03-01`, `seen=2024-03-01T13:00:00+01:00`, `title=Dune (1984)`,
		},
		true: {
			`salary > 1000 AND name LIKE 'A%'`, `name = 'Ann'`, `a>1 and b<2`, `a = 1 and active`, `a = b or c is null`, `a<>1`,
			`boss IS NULL`, `active`, `id IN (1, 2)`, `NOT a = 1`, `active and a = 1`, `lower(name) = ann`, `salary*2 > 10`,
			`a - b > 0`, `a > b * 2`, `a > 12*1000`, `(salary > bonus)`, `d < now()`, `d < current_date`, `d > DATE '2024-01-01'`,
			`"first name" = x`, `tags[1] = 2`, `a > 1 order by a`,
		},
	} {
		for _, text := range texts {
			var c choice
			if err := c.add(text); err != nil || (c.conditions != nil) != wantSQL {
				t.Errorf("%s: got the conditions %q and the error %v", text, c.conditions, err)
			}
		}
	}
}
