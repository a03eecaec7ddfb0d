rondo: [{block: [{motif: forever.yaml}]}]
