# For the filesystem server, started on the folder "handbook".
questions:
  - id: on-call
    question: Going by the handbook's files, who is on call in March? Give the name only.
    answer: Noor
    first: [list_allowed_directories, list_directory, directory_tree, search_files]
    max_calls: 6

  - id: backups
    question: Going by the handbook's files, for how many days is a backup kept? Give the number only.
    answer: 35
    tools: [read_text_file]
    forbidden: [write_file, edit_file]
