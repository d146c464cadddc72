"""From typed columns to rules: bins, count tables and the judging of candidates."""
