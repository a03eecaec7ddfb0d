<!-- For the filesystem server, started on the folder "handbook". -->
<evaluation>
  <qa_pair>
    <id>on-call</id>
    <question>Going by the handbook's files, who is on call in March? Give the name only.</question>
    <answer>Noor</answer>
  </qa_pair>
  <qa_pair>
    <id>backups</id>
    <question>Going by the handbook's files, for how many days is a backup kept? Give the number only.</question>
    <answer>35</answer>
  </qa_pair>
</evaluation>
