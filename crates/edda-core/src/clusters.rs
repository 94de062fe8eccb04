//! Grouping passages that make the same point, by their embeddings.

use itertools::Itertools;

/// Two groups are joined while their members are, on average, at least this alike.
const ALIKE: f32 = 0.16;

/// Average-linkage clusters, the largest first, each with its most typical member first.
pub fn clusters(vectors: &[Vec<f32>]) -> Vec<Vec<usize>> {
    let vectors = centred(vectors);
    let alike = vectors.iter().map(|one| vectors.iter().map(|other| dot(one, other)).collect_vec()).collect_vec();
    let (mut groups, mut sums) = ((0..vectors.len()).map(|index| vec![index]).collect_vec(), alike.clone());
    loop {
        let open = (0..groups.len()).filter(|group| !groups[*group].is_empty()).collect_vec();
        let couples = open.iter().enumerate().flat_map(|(at, a)| open[at + 1..].iter().map(move |b| (*a, *b)));
        let scored = couples.map(|(a, b)| (sums[a][b] / (groups[a].len() * groups[b].len()) as f32, a, b));
        let Some((_, a, b)) = scored.filter(|(mean, ..)| *mean >= ALIKE).max_by(|x, y| x.0.total_cmp(&y.0)) else {
            break;
        };
        let joining = std::mem::take(&mut groups[b]);
        groups[a].extend(joining);
        for other in open {
            sums[a][other] += sums[b][other];
            sums[other][a] = sums[a][other];
        }
    }
    let typical_first = |group: &Vec<usize>| {
        let typical = |member: &usize| group.iter().map(|other| alike[*member][*other]).sum::<f32>();
        group.iter().copied().sorted_by(|a, b| typical(b).total_cmp(&typical(a))).collect_vec()
    };
    let groups = groups.iter().filter(|group| !group.is_empty()).map(typical_first);
    groups.sorted_by_key(|group| std::cmp::Reverse(group.len())).collect()
}

/// All passages are about one target. Taking most of their mean off leaves what each says about it.
fn centred(vectors: &[Vec<f32>]) -> Vec<Vec<f32>> {
    let width = vectors.first().map_or(0, Vec::len);
    let mean = (0..width).map(|at| vectors.iter().map(|vector| vector[at]).sum::<f32>() / (vectors.len() + 2) as f32);
    let mean = mean.collect_vec();
    let centre = |vector: &Vec<f32>| {
        let rest = vector.iter().zip(&mean).map(|(value, mean)| value - mean).collect_vec();
        let length = dot(&rest, &rest).sqrt().max(1e-6);
        rest.iter().map(|value| value / length).collect()
    };
    vectors.iter().map(centre).collect()
}

/// For two unit vectors, their cosine.
pub fn dot(one: &[f32], other: &[f32]) -> f32 {
    one.iter().zip(other).map(|(a, b)| a * b).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn points_are_told_apart_under_a_shared_topic_and_the_typical_member_leads() {
        let vectors = [
            [9.0, 3.0, 0.0, 1.0],
            [9.0, 0.0, 3.0, 0.0],
            [9.0, 3.0, 0.0, 0.0],
            [9.0, 3.0, 0.0, -1.0],
            [9.0, 0.0, 3.0, 0.2],
        ];
        let vectors = [&vectors[..]; 4].concat().into_iter().map(Vec::from).collect_vec();
        let found = clusters(&vectors);
        let kinds =
            found.iter().map(|group| group.iter().map(|at| at % 5).sorted().dedup().collect_vec()).collect_vec();
        assert_eq!(kinds, [vec![0, 2, 3], vec![1, 4]]);
        assert_eq!(found[0][0] % 5, 2);
    }
}
