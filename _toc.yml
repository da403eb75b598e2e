format: jb-book
root: book/index
parts:
  - caption: The replication
    chapters:
      - file: book/report/related-work
      - file: book/report/data
      - file: book/report/methods
      - file: book/report/results
      - file: book/report/tuning
      - file: book/report/english
      - file: book/report/why
      - file: book/report/errors
      - file: book/report/audit
  - caption: Beyond the paper
    chapters:
      - file: book/report/self-training
      - file: book/report/outside
      - file: book/report/better
      - file: book/report/discussion
  - caption: Appendices
    chapters:
      - file: book/report/claims
      - file: book/report/deviations
      - file: book/report/paper
      - file: book/report/explore
  - caption: The course
    chapters:
      - file: book/course/1-text
        sections: [{ file: book/labs/1-text }]
      - file: book/course/2-shift
        sections: [{ file: book/labs/2-shift }]
      - file: book/course/3-msda
        sections: [{ file: book/labs/3-msda }]
      - file: book/course/4-adversarial
        sections: [{ file: book/labs/4-adversarial }]
      - file: book/course/5-encoders
        sections: [{ file: book/labs/5-encoders }]
      - file: book/course/6-judging
        sections: [{ file: book/labs/6-judging }]
      - file: book/course/7-practice
        sections: [{ file: book/labs/7-practice }]
      - file: book/course/projects
      - file: book/course/lecturers
        sections: [{ glob: book/solutions/* }]
  - caption: Notebooks
    chapters:
      - file: book/notebooks
        sections: [{ glob: notebooks/* }]
  - caption: Manual
    chapters:
      - file: book/manual/commands
      - file: book/manual/own-data
      - file: book/manual/own-method
      - file: book/manual/big-runs
      - file: book/manual/records
      - file: book/manual/performance
      - file: book/manual/api
      - file: book/manual/developing
      - file: book/glossary
      - file: book/bibliography
