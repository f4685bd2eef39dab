=== fmtfix
end: CHANGES_REQUESTED blocked [('code-review', 2, [('Security', 'open', 'api.py', 5)])]
def load(t):
    a = 1
    b = 2
    c = 3
    return decode(t, "x")
