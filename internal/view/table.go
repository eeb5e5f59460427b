package view

import "slices"

// Table is text in rows. The first cell names a row, and on a phone the others stand under it, each with its heading.
type Table struct {
	Title    string
	Headings []string
	Rows     [][]string
	// Tones may colour the second cell of each row, which then holds its verdict.
	Tones []Tone
	// Note explains the table, or says what it leaves out.
	Note string
}

// Tone is the colour of a cell.
func (t *Table) Tone(row, column int) Tone {
	if column != 1 || row >= len(t.Tones) {
		return Plain
	}
	return t.Tones[row]
}

// WithoutEmptyColumns drops the columns after the second that have nothing but dashes and blanks. The table may be nil.
func (t *Table) WithoutEmptyColumns() *Table {
	if t == nil {
		return nil
	}
	for column := len(t.Headings) - 1; column > 1; column-- {
		if slices.ContainsFunc(t.Rows, func(row []string) bool { return row[column] != "" && row[column] != "-" }) {
			continue
		}
		t.Headings = slices.Delete(slices.Clone(t.Headings), column, column+1)
		for i, row := range t.Rows {
			t.Rows[i] = slices.Delete(row, column, column+1)
		}
	}
	return t
}
