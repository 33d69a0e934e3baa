import hlog

hlog.filter("run.hlog", "first.hlog", share=(0, 2))
hlog.filter("run.hlog", "second.hlog", share=(1, 2))
hlog.merge(["first.hlog", "second.hlog"], "both.hlog", compression="fast")
print(hlog.diff("run.hlog", "both.hlog").same)
