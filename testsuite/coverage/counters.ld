/* Gathers gcov's counters, which -fdata-sections names, on pages of their own for counters.c to map. */
SECTIONS {
	.counters ALIGN(65536) (NOLOAD) : {
		HIDDEN(counters_start = .);
		*(.bss.__gcov0.*)
		. = ALIGN(65536);
		HIDDEN(counters_end = .);
	}
} INSERT BEFORE .bss;
