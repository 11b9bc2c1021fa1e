//! Blocks to batches, in order, on all threads where the format allows.

use std::sync::mpsc::RecvTimeoutError;
use std::time::{Duration, Instant};

use crate::batch::Batch;
use crate::source::{Block, Blocks, TICK};
use crate::{Problem, ReadError, limits};

/// A text format.
pub(crate) trait Parser: Send {
    /// Reads the whole records at the start of a block, and gives the bytes that they take. The
    /// rest comes again with more text. Of the last block everything must be read.
    fn parse(&mut self, block: &Block, batch: &mut Batch) -> Result<usize, ReadError>;

    /// Whether the batch must take more text before it is passed on.
    fn holds_batch(&self) -> bool {
        false
    }

    /// After the last block, adds some of the rows that were held back, and says if it did.
    fn release(&mut self, _batch: &mut Batch) -> Result<bool, Problem> {
        Ok(false)
    }

    /// A parser for another thread, if records do not depend on those before them.
    fn fork(&self) -> Option<Box<dyn Parser>> {
        None
    }
}

/// What takes the batches of a file.
pub(crate) trait Receiver {
    /// Leaves the batch empty, for further rows.
    fn batch(&mut self, batch: &mut Batch) -> Result<(), ReadError>;

    /// All that has come of a live input is passed on, and nothing more has for this long.
    fn idle(&mut self, silence: Duration) -> Result<(), ReadError>;
}

/// The blocks of one file.
pub(crate) struct Feed {
    pub blocks: Blocks,
    pub live: bool,
}

impl Feed {
    /// Enough of the start of a file to tell its format: two lines, or one of a live input, and
    /// more as long as `lacks_more` says so.
    pub fn head(
        &self,
        receiver: &mut dyn Receiver,
        lacks_more: impl Fn(&str) -> bool,
    ) -> Result<Block, ReadError> {
        let (mut head, mut lines, mut retry_at) = (Block::default(), 0, 0);
        loop {
            let block = self.next(receiver)?;
            let ends_line =
                block.text.ends_with('\n') && !head.text.is_empty() && !head.text.ends_with('\n');
            lines += block.lines().take(2).count().max(ends_line.into());
            head.append(block);
            // XML and JSON need no lines.
            let is_long = head.text.len() > 4 << 20;
            let is_unbroken = is_long
                && head.text[..head.text.floor_char_boundary(100)]
                    .trim_start()
                    .starts_with(['<', '{', '[']);
            let has_lines = lines > usize::from(!self.live && !is_long);
            if head.last {
                return Ok(head);
            } else if (is_unbroken || has_lines) && (head.text.len() >= retry_at || !is_long) {
                if !lacks_more(&head.text) {
                    return Ok(head);
                }
                retry_at = 2 * head.text.len();
            }
            check_length(&head)?;
        }
    }

    /// Waits for a block, ticking meanwhile if the input is live.
    pub fn next(&self, receiver: &mut dyn Receiver) -> Result<Block, ReadError> {
        let mut silent_since = None;
        loop {
            let patience = if silent_since.is_none() { Duration::ZERO } else { TICK };
            match self.blocks.full.recv_timeout(if self.live { patience } else { Duration::MAX }) {
                Ok(block) => return block,
                Err(RecvTimeoutError::Disconnected) => return Err(Problem::Stopped.into()),
                Err(RecvTimeoutError::Timeout) => {
                    receiver.idle(silent_since.get_or_insert_with(Instant::now).elapsed())?;
                }
            }
        }
    }
}

/// A block, and what a forked parser made of it on the guess that it starts with a record.
struct Job {
    block: Block,
    guess: Option<(Batch, Result<usize, ReadError>)>,
}

pub(crate) struct Pipeline<'a> {
    parser: Box<dyn Parser>,
    batch: Batch,
    receiver: &'a mut dyn Receiver,
    /// Text that is not read yet.
    rest: Block,
    /// A long record is tried again only when its text has doubled, which keeps the work linear.
    retry_at: usize,
    /// Used again, because fresh memory costs more to get than to fill.
    spare: Vec<Batch>,
}

impl<'a> Pipeline<'a> {
    pub fn new(parser: Box<dyn Parser>, batch: Batch, receiver: &'a mut dyn Receiver) -> Self {
        Self { parser, batch, receiver, rest: Block::default(), retry_at: 0, spare: Vec::new() }
    }

    pub fn run(mut self, head: Block, feed: &Feed) -> Result<(), ReadError> {
        let mut last = head.last;
        head.pieces().try_for_each(|block| self.accept(Job { block, guess: None }).map(drop))?;
        drop(head);
        if !last && !feed.live && self.parser.fork().is_some() {
            self.run_in_waves(feed)?;
            last = true;
        }
        while !last {
            let block = feed.next(self.receiver)?;
            last = block.last;
            if feed.live && self.rest.text.len() < 1 << 20 {
                self.retry_at = 0;
            }
            self.accept(Job { block, guess: None })?;
        }
        while self.parser.release(&mut self.batch)? {
            self.receiver.batch(&mut self.batch)?;
        }
        Ok(())
    }

    /// While the other threads parse some blocks, this one passes on those before them.
    fn run_in_waves(&mut self, feed: &Feed) -> Result<(), ReadError> {
        let (mut parsed, mut failure) = (Vec::new(), None);
        loop {
            let mut wave = Vec::new();
            for block in feed.blocks.full.iter().take(4 * rayon::current_num_threads()) {
                match block {
                    Ok(block) => wave.push(Job { block, guess: None }),
                    Err(error) => failure = Some(error),
                }
            }
            if wave.is_empty() && parsed.is_empty() {
                return failure.map_or(Ok(()), Err);
            }
            rayon::in_place_scope(|scope| {
                for job in &mut wave {
                    let Some(mut parser) = self.parser.fork() else { continue };
                    let mut batch = self.spare.pop().unwrap_or_else(|| self.batch.fresh());
                    scope.spawn(move |_| {
                        let result = parser.parse(&job.block, &mut batch);
                        job.guess = Some((batch, result));
                    });
                }
                parsed.drain(..).try_for_each(|job| {
                    self.accept(job)
                        .map(|spent| spent.into_iter().for_each(|text| feed.blocks.give_back(text)))
                })
            })?;
            parsed = wave;
        }
    }

    /// Gives the text back if all of it is read.
    fn accept(&mut self, job: Job) -> Result<Option<String>, ReadError> {
        tracelore_log::interrupt::checkpoint();
        let guess = job.guess.filter(|_| self.rest.text.is_empty());
        self.rest.append(job.block);
        let result = match guess {
            Some((batch, result)) => {
                self.spare.push(std::mem::replace(&mut self.batch, batch));
                result
            }
            None if self.rest.text.len() < self.retry_at && !self.rest.last => return Ok(None),
            None => self.parser.parse(&self.rest, &mut self.batch),
        };
        // The rows before a bad one are passed on too.
        if !self.parser.holds_batch() {
            self.receiver.batch(&mut self.batch)?;
        }
        let read = result?;
        if read == self.rest.text.len() {
            self.retry_at = 0;
            return Ok(Some(std::mem::take(&mut self.rest.text)));
        }
        self.rest.advance(read);
        self.retry_at = (2 * self.rest.text.len()).min(limits::RECORD_BYTES + 1);
        check_length(&self.rest).and(Ok(None))
    }
}

fn check_length(unread: &Block) -> Result<(), ReadError> {
    Problem::check_limit(unread.text.len(), limits::RECORD_BYTES, "bytes in one line or record")
        .map_err(|problem| problem.at(unread.line))
}
