package statement

import (
	"strings"

	"github.com/grid/grid/internal/sql/lex"
)

func (p *parser) createJob() *CreateJob {
	c := &CreateJob{IfNotExists: p.accept("IF", "NOT", "EXISTS"), Name: p.objectName(), Options: p.options()}
	p.expect("AS")
	p.hushed = false
	p.refuseParameters("job")
	start, first := p.next, p.peek(0)
	if verb := lex.Verb(p.text[first.At:]); verb != "INSERT" && verb != "SINK" {
		p.fail("a job runs INSERT INTO or SINK INTO")
	}
	if _, _, _, plain := p.change().Plain(); !plain {
		p.failAt(first, "a job's statement has no ON CONFLICT, OR IGNORE, RETURNING, BY NAME or DEFAULT")
	}
	c.Statement = p.since(start)
	return c
}

func (p *parser) alterJob() *AlterJob {
	a := &AlterJob{Name: p.objectName(), Options: p.options()}
	switch {
	case a.Options != nil && !p.at("RESUME"):
		p.fail("a job takes new OPTIONS only with RESUME")
	case !p.atAny("SUSPEND", "RESUME", "RESTART"):
		p.missing("SUSPEND, RESUME or RESTART")
	}
	a.Action = strings.ToUpper(p.name())
	return a
}

func (p *parser) dropJob() *DropJob {
	d := &DropJob{IfExists: p.accept("IF", "EXISTS"), Name: p.objectName()}
	if p.accept("WITH") {
		p.expect("SNAPSHOT")
		d.Snapshot = p.objectName()
	}
	return d
}

func (p *parser) createSnapshot(replace bool) *CreateSnapshot {
	c := &CreateSnapshot{Replace: replace, IfNotExists: p.ifNotExists(replace), Name: p.objectName()}
	p.expect("FOR", "JOB")
	c.Job = p.objectName()
	return c
}
