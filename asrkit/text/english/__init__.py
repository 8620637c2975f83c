"""Text normalisation for English: how numbers, dates, signs and abbreviations are read aloud."""
