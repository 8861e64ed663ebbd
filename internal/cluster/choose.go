package cluster

import "slices"

// First returns the first of the named nodes that is alive and not draining, or failing that alive.
func (r *Roster) First(names []string) (first *Member, ok bool) {
	for _, name := range names {
		switch m, alive := r.Find(name); {
		case alive && !m.Draining:
			return m, true
		case alive && first == nil:
			first = m
		}
	}
	return first, first != nil
}

// Keepers returns the names of the live nodes that can own partitions and coordinate runs.
func (r *Roster) Keepers() (names []string) {
	members, _ := r.Members()
	for _, m := range members {
		if !m.ComputeOnly {
			names = append(names, m.Name)
		}
	}
	return names
}

// Leads reports whether the member with this id is the one to do what any keeper could.
// For a moment, two may think so.
func (r *Roster) Leads(id string) bool {
	first, ok := r.First(r.Keepers())
	return ok && first.ID == id
}

// Room returns an error if one of the named nodes stores data on a disk that is nearly full.
func (r *Roster) Room(names []string) error {
	members, _ := r.Members()
	for i := range members {
		if m := &members[i]; m.Full && m.Stores() && slices.Contains(names, m.Name) {
			return ErrFull(m.Name)
		}
	}
	return nil
}

// AllRoom is [Roster.Room] for data that may go to any node.
func (r *Roster) AllRoom() error { return r.Room(r.Keepers()) }

// ErrFull is the name of a node whose disk is nearly full.
type ErrFull string

func (e ErrFull) Error() string {
	return "the disk of node " + string(e) + " is nearly full; free some space there, or remove datasets or records"
}
