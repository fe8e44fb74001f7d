"""Maps on their way out: plots, files for other programs, and the web page.

plot     pictures, through Matplotlib
export   files for other programs
web      the globe in the browser, and its API
zones    statistics within polygons
wording  lengths, costs and times as people read them
marks    the marks and roads that count, for plot and web
values   many parts' values at once, for plot and web
"""
