# flags: --bail
rondo:
  - {motif: motifs/goes_on.yaml, with: {after: after an ignored failure}, ignore_errors: true}
  - block: [{motif: motifs/goes_on.yaml, with: {after: after a rescued failure}}]
    rescue: [{assert: true}]
  - block: [{motif: motifs/goes_on.yaml, with: {after: too far}}]
    always: [{motif: motifs/goes_on.yaml, with: {after: the whole clean-up}}]
