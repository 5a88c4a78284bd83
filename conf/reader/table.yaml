_target_: tagscout.plugins.reader.table.TableReader
encoding: null       # UTF-8, UTF-16 or Windows-1252; name any other, such as cp1251
day_first: null      # whether 02/03/2019 is in March; decided from the whole column where it can be
tag_separator: null  # ";", or "," where no cell has a ";"
