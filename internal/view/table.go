package view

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
