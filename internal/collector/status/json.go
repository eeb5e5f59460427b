package status

import (
	"bytes"
	"encoding/json"
	"io"
)

// writeJSON writes the report with the worst groups of each policy. It takes one policy at a time, so the whole is never in memory.
func (s *Source) writeJSON(w io.Writer, r *Report, groups int) error {
	const end = "]}" // Policies is the last field.
	frame := *r
	frame.Policies = []Policy{}
	text, err := json.Marshal(frame)
	if err != nil {
		return err
	}
	part := bytes.NewBuffer(bytes.TrimSuffix(text, []byte(end)))
	for i, p := range r.Policies {
		p.Groups = make([]Group, min(groups, p.GroupCount))
		for rank := range p.Groups {
			p.Groups[rank] = s.group(&p, &p.assessed.Groups[rank])
		}
		if i > 0 {
			part.WriteByte(',')
		}
		if err := json.NewEncoder(part).Encode(p); err != nil {
			return err
		}
		part.Truncate(part.Len() - len("\n"))
		if _, err := part.WriteTo(w); err != nil {
			return err
		}
	}
	_, err = io.WriteString(w, end)
	return err
}
