"""The page, the figures and the spreadsheets that results are shown in."""
