rondo:
	- assert: true
